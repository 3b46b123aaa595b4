// With groups of some size, guards keep a run in a loop that no choice can leave.
import type { Diagnostic, RunStep } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import { bindersOf, holdsInterrupts, transitionsOf } from "../joint/graph.js";
import type { Protocol, Transition } from "../joint/model.js";
import { describeNode, printCount, printList } from "../joint/print.js";
import { withCallees } from "../joint/properties.js";
import { isFailure } from "../joint/regions.js";
import { isFixedRole, lateRolesOf } from "../joint/roles.js";
import { printSet } from "../joint/sets.js";
import { shorten, stepOf } from "../joint/steps.js";
import { CensusGraph, type CensusState } from "../reachability/census-graph.js";
import { countOf } from "../reachability/census.js";
import { components } from "../reachability/components.js";
import { isEndless } from "../reachability/endless.js";
import { sampleSizes } from "../reachability/sample-sizes.js";
import { certainlyEnabled } from "../reachability/sizes.js";
import { nextNodes } from "../reachability/termination.js";
import type { Analysis } from "./analysis.js";

/** For a whole file. The search only warns, so it stops where it would be felt. */
const STEPS = 10_000;
const STEPS_PER_NODE = 20;

/** The file must have no error, since a state without an exit would be reported here again. */
export function* forcedLoop({ joint, reachability }: Analysis): Iterable<Diagnostic> {
  const conditional = new Set(
    transitionsOf(joint.protocols).flatMap((one) => (isConditional(one) ? one.from.protocol : [])),
  );
  if (conditional.size === 0) return;
  const cycles = components(reachability.reached, (node) => nextNodes(node, reachability));
  const looping = new Set(
    cycles.flatMap(({ members, cyclic }) => (cyclic ? members.map((node) => node.protocol) : [])),
  );
  const suspects = joint.own.filter(
    (protocol) =>
      protocol.finals.length > 0 &&
      [conditional, looping].every((marked) => withCallees([protocol]).some((one) => marked.has(one))),
  );
  // By place, since the variants of a callee have nodes of their own.
  const reported = new Set<Span>();
  for (const protocol of suspects) {
    const graph = new CensusGraph(STEPS / suspects.length + STEPS_PER_NODE * protocol.nodes.length);
    for (const loop of loopsOf(protocol, graph)) {
      if (loop.some(({ node }) => reported.has(node.span))) continue;
      for (const { node } of loop) reported.add(node.span);
      yield word(loop);
    }
  }
}

function isConditional(transition: Transition): boolean {
  return transition.trigger?.kind === "otherwise" || (!certainlyEnabled(transition) && !isFailure(transition));
}

/** The cycles with no way out, those of the smallest groups first. */
function* loopsOf(protocol: Protocol, graph: CensusGraph): Iterable<readonly CensusState[]> {
  const samples = sampleSizes(protocol).sizes;
  // The size of a late group is a choice within the run, so every run is given the widest.
  const widest = lateRolesOf(protocol).flatMap(({ name, size }) =>
    size === undefined ? [] : [[name, samples.reduce((most, one) => Math.max(most, one.get(name) ?? 0), 0)] as const],
  );
  const distinct = new Map(samples.map((one) => new Map([...one, ...widest])).map((one) => [[...one].join(), one]));
  for (const sizes of distinct.values()) {
    const instances = graph.explore(protocol, sizes);
    if (!instances) return;
    const states = instances.flatMap((instance) => [...instance.states.values()]).filter(isResting);
    for (const { members, cyclic } of components(states, onward)) {
      const inside = new Set(members);
      const isClosed = cyclic && members.every((state) => onward(state).every((next) => inside.has(next)));
      if (isClosed && members.every(({ node }) => node.protocol.finals.length > 0) && !meetsEndless(members))
        yield members;
    }
  }
}

/** Whether the loop passes through an endless state, or makes a call that can reach one. */
function meetsEndless(loop: readonly CensusState[]): boolean {
  const called = new Set(loop.flatMap(({ callees }) => callees));
  for (const { callees } of called) for (const callee of callees) called.add(callee);
  return [loop, ...Array.from(called, ({ states }) => [...states.values()])].flat().some(({ node }) => isEndless(node));
}

/** A call that does not return leads into its callee, which may be the caller again. */
function onward({ next, callees }: CensusState): CensusState[] {
  const own = [...next].filter(isResting);
  const interrupted = [...next].flatMap((state) => (isResting(state) ? [] : onward(state)));
  if (own.length > 0) return [...own, ...interrupted];
  const entries = callees.flatMap(({ finals, states }) =>
    finals.size > 0 ? [] : (states.values().next().value ?? []),
  );
  return [...entries, ...interrupted];
}

function isResting({ node }: CensusState): boolean {
  return !holdsInterrupts(node);
}

function word(loop: readonly CensusState[]): Diagnostic {
  const barred = loop.flatMap((state) =>
    (state.node.kind === "choice" ? state.node.transitions : [])
      .filter(({ to }) => !loop.some(({ node }) => node === to))
      .map((transition) => ({ state, transition })),
  );
  const state = barred[0]?.state ?? loop.reduce((a, b) => (b.node.named && !a.node.named ? b : a));
  const { node, instance } = state;
  const sizes = [...instance.sizes].flatMap(([role, size]) =>
    isFixedRole(instance.protocol, role) ? `${printCount(size, "member")} in \`${role}\`` : [],
  );
  const { finals, states } = node.protocol;
  const ends = [...finals, ...states.filter(({ declaration }) => declaration.endless)].map(({ name }) => name);
  const steps: RunStep[] = [];
  for (let { came } = state; came; came = came.from.came)
    if (!holdsInterrupts(came.arrow.to)) steps.push(stepOf(came.from.node, came.arrow, 0));
  const obstacles = new Map(barred.map((one) => [one.transition, obstacle(one.transition, one.state)]));
  return {
    code: "forced-loop",
    span: node.span,
    message: `${sizes.length > 0 ? `With ${sizes.join(" and ")}, a` : "A"} run can go round through ${describeNode(node)} for ever: no choice leads from there to ${printList(ends, "or")}.`,
    related: [...obstacles.values()].slice(0, 8),
    runs: [{ title: `A run of \`${node.protocol.name}\` that gets there`, steps: shorten(steps.reverse()) }],
    help: "Add a way out of the loop that is open with these members, or raise a group's least size. A role's members never change, and a bound group's change only where it is bound again.",
  };
}

function obstacle({ trigger, event }: Transition, { census }: CensusState): NonNullable<Diagnostic["related"]>[number] {
  if (trigger?.kind === "otherwise") return { span: trigger.span, message: "a `when` holds in every round" };
  const counted =
    trigger?.kind === "when" ? trigger.tests.flatMap(({ left, right }) => [left.of ?? [], right.of ?? []]) : [];
  const sets = [
    ...counted.flat(),
    ...bindersOf(event)
      .slice(0, 1)
      .flatMap(({ from }) => from ?? []),
  ];
  const counts = new Set(sets.map((set) => `\`count(${printSet(set)})\` is ${countOf(set, census)}`));
  const span = trigger?.kind === "when" ? trigger.span : event.span;
  return { span, message: `this way out stays closed${counts.size > 0 ? `: ${[...counts].join(" and ")}` : ""}` };
}
