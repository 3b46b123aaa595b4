// With its notices erased, the compiler's chart moves step for step with the reference's chart of the text. That holds
// for every size and depth, so the runs are the same.
import assert from "node:assert/strict";
import type { Arrow, Node, Protocol } from "../../../src/joint/model.js";
import { enteredBy, OUTSIDE, type Chart, type Place, type Target } from "../../reference/chart.js";
import { invokesOf } from "../../reference/frame.js";
import { keptBy } from "../../reference/regions.js";
import { timersStarted } from "../../reference/timers.js";
import { behind, exitsOf } from "../completion.js";

export function assertSameRuns(protocol: Protocol, chart: Chart): void {
  const steps = chart.places.flatMap((place) => ("steps" in place ? place.steps : []));
  const textAt = new Map(steps.map(({ event, text }) => [event.span.start, text]));
  const paired = new Set<string>();

  function follow(arrow: Arrow, outer: Pick<Place, "path" | "regions">, target: Target): void {
    const { own, node } = behind(arrow);
    for (const { from, trigger, event } of own)
      assert(from.transitions.length === 1 && !trigger && !event.anyOf, "a notice of its own is a choice");
    // An interrupt must not come after the event that has left its region.
    const allowed = [keptBy(outer.regions, target), target.place.regions].map((regions) => regions.at(-1)?.name.text);
    for (const { from } of own)
      assert(from.owner || allowed.includes(from.region?.state.name), "a notice of its own is in another region");
    const started = [arrow, ...own].flatMap(({ starts }) => starts.map(({ event }) => event.span.start));
    const due = timersStarted({ place: target.place, entered: enteredBy(outer, target) }).map(
      ({ event }) => event.span.start,
    );
    assert.deepEqual(started.map(String).toSorted(), due.map(String).toSorted(), "other timers start");
    const key = `${node.index} ${target.place.id}`;
    if (!paired.has(key)) compare(node, (paired.add(key), target.place));
  }

  function compare(node: Node, place: Place): void {
    if (place.kind === "final") {
      const name = node.kind === "final" ? node.name : node.kind === "end" ? (node.outcome ?? "") : undefined;
      return assert.equal(name, place.name, "a run ends elsewhere");
    }
    assert.equal(node.state?.name, place.path.at(-1)?.name.text, "a run goes to another state");
    if (!node.owner && place.kind !== "interrupts")
      assert.equal(node.region?.state.name, place.regions.at(-1)?.name.text, "a run goes to another region");
    if ("steps" in place) {
      assert(node.kind === "choice", "a choice is missing");
      // An event's text has its sender.
      const offered = node.transitions.map(({ event, trigger }) => `${trigger?.kind} ${textAt.get(event.span.start)}`);
      assert.deepEqual(
        offered,
        place.steps.map(({ text, trigger }) => `${trigger?.kind} ${text}`),
        "other events are offered",
      );
      return node.transitions.forEach((transition, at) => follow(transition, place, place.steps[at]!.target));
    }
    const inner = protocol.nodes
      .filter((one) => one === node || one.owner === node)
      .filter((one) => one.kind === "call");
    assert.deepEqual(
      inner.map(({ callee }) => callee.declaration.name.text),
      invokesOf(place).map((invoke) => invoke.protocol.text),
      "other protocols are called",
    );
    for (const call of inner.filter(({ owner }) => owner))
      assert(
        [...call.exits.values()].every(({ to }) => to.kind === "end"),
        "a dialogue goes on after its call",
      );
    const exits = new Map(exitsOf(node));
    assert.deepEqual(new Set(exits.keys()), new Set(place.exits.keys()), "a call has other exits");
    for (const [exit, arrow] of exits) follow(arrow, place, place.exits.get(exit)!);
    if (node.kind === "each" && place.kind === "each" && place.inline)
      follow(node.dialogue, place, { place: place.inline, written: [] });
  }

  follow(protocol.entry, OUTSIDE, chart.start);
  for (const [region, place] of chart.interrupts)
    compare(
      [...protocol.interrupts.values()].find(({ state }) => state!.name === region.name.text)!,
      place,
    );
}
