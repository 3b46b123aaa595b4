// What the machines and `psc inspect` show of a file's notices.
import assert from "node:assert/strict";
import type { Compilation } from "../../../src/compiler/analyse.js";
import { inspect } from "../../../src/compiler/inspect.js";
import { projectionOf } from "../../../src/compiler/projection.js";
import type { Machine } from "../../../src/machine/machine.js";
import { Machines } from "../../../src/projection/machines.js";
import type { File } from "../../../src/syntax/tree.js";
import { invokesOf } from "../../reference/frame.js";
import { calleeOf } from "../../reference/chart.js";
import { sorted } from "../../reference/notation.js";
import { completedCharts, type Completion } from "../../reference/notices.js";

export function machinesOf(compilation: Compilation): Machine[] {
  const projection = projectionOf(compilation);
  const machines = new Machines(projection);
  return projection.modules.map((module) => machines.of(module));
}

/** Gives how many labels have notices. */
export function assertAnonymous(compilation: Compilation, completion: Completion): number {
  let count = 0;
  for (const { protocol, role, joins, views } of machinesOf(compilation)) {
    const receives = [joins, ...Object.values(views).flatMap((view) => [view.receives, view.interrupts])];
    for (const [label, { from, message }] of receives.flatMap((byLabel) => Object.entries(byLabel ?? {}))) {
      if (from === undefined) continue;
      const [base = "", ...notices] = label.replace(/ \+ [\w$]+ (ends|interrupts) [\d, ]+$/, "").split(" + ");
      if (!message)
        assert(new RegExp(`^[\\w$]+: ${from}$`).test(base) && notices.length > 0, `\`${label}\` says too much`);
      const others = protocol.roles.filter(({ name }) => name !== role);
      for (const notice of notices) assert.match(notice, /^notice \d+ to \w+$/, `\`${label}\` says too much`);
      // A label can belong to a call that begins unseen, in which the agent has another role.
      if (!compilation.source.text.includes("call "))
        assert(
          !others.some(({ name }) => notices.some((one) => one.endsWith(` to ${name}`))),
          `${role} sees \`${label}\``,
        );
      count += Number(notices.length > 0);
    }
  }
  // A number that is left out would tell of the cases that were merged.
  for (const { ways } of completion) {
    const notices = Object.values(ways).flatMap((way) => [way, ...way.following].flatMap((one) => one.notices));
    for (const { to, label } of notices)
      assert(
        label === 1 || notices.some((one) => one.to === to && one.label === label - 1),
        `${to} has a label ${label} and none before it`,
      );
  }
  return count;
}

/** Gives how many are listed for the first protocol. */
export function assertListed(compilation: Compilation, file: File, completion: Completion): number {
  const charts = completedCharts(file, completion);
  const lineOf = (offset: number) => compilation.source.text.slice(0, offset).split("\n").length;
  const { protocols } = inspect(compilation);
  for (const { name, notices } of protocols) {
    const called = new Set([charts.get(name)!]);
    for (const { places } of called)
      for (const place of places) for (const invoke of invokesOf(place)) called.add(calleeOf(charts, place, invoke));
    const places = [...called].flatMap((chart) => chart.places);
    const entries = places.flatMap((place) =>
      ("steps" in place ? place.steps : []).flatMap(({ event, notices: added }) => {
        const { start } = event.span;
        return added.map(({ to }) => `${start}:${lineOf(start)} ${event.sender.text} ${to}`);
      }),
    );
    assert.deepEqual(
      notices.map(({ line, from, to }) => `${line} ${from} ${to}`).toSorted(),
      sorted(entries)
        .map((entry) => entry.split(":")[1]!)
        .toSorted(),
      `inspect lists other notices than ${name} has`,
    );
  }
  return protocols[0]!.notices.length;
}
