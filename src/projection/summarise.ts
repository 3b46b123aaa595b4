// Fills in what is known of each position, by least fixed points that cross calls through their summaries.
import type { Node, Timer } from "../joint/model.js";
import { hasEndlessCall, isEndless, leadingToEndless } from "../reachability/endless.js";
import type { Reachability } from "../reachability/reachability.js";
import { noteFailures } from "./failures.js";
import { isMove, sendsOf } from "./offers.js";
import { crossingAtEntry } from "./own-regions.js";
import { entryOf, Heard, isUnseen, type Module, type Position, type Step } from "./position.js";

export function summarise(modules: readonly Module[], reachability: Reachability): void {
  const positions = modules.flatMap((module) => module.positions);
  const live = positions.filter(({ dropped }) => !dropped);
  markEarly(modules);
  spreadHeard(modules, positions);
  const acting = live.filter(({ leads, steps }) => leads || steps.some(isMove));
  // An agent begins a call itself if the call begins in a region that it keeps or may interrupt.
  const beginning = modules.flatMap((module) => (crossingAtEntry(module).enters.length > 0 ? module.callers : []));
  spreadBack([...acting, ...beginning], "acts", ({ kind }) => kind === "dialogue");
  const parties = live.filter(({ steps }) => steps.some(({ kind }) => kind === "receives" || kind === "sends"));
  spreadBack([...acting, ...parties], "involves", () => true);
  const members = live.filter(({ node, steps }) => node.region && steps.some(({ mark }) => mark !== undefined));
  spreadBack(members, "marked", () => true);
  spreadTimers(acting);
  if (modules.some(({ protocol }) => protocol.interrupts.size > 0)) noteFailures(positions);
  const leading = leadingToEndless(reachability);
  if (leading.size === 0) return;
  const endless = live.filter(
    ({ node, callee, pending }) => isEndless(node) || (!callee && !pending && hasEndlessCall(node, leading)),
  );
  spreadBack(endless, "endless", isUnseen);
}

/** What the agent has had to do with the last event, after a step. */
export function heardAfter(step: Step): number {
  switch (step.kind) {
    case "sends":
      return Heard.ownEvent;
    case "receives":
      return Heard.message;
    case "join":
      return Heard.join;
    case "return":
      return step.via?.heard ?? 0;
    case "dialogue":
      return step.from.heard;
    default:
      // A call has an event or an `each`, and after an `each` only the hub counts as involved.
      return Heard.nothing;
  }
}

function markEarly(modules: readonly Module[]): void {
  const work = modules.map(entryOf);
  for (const position of work) {
    if (position.early) continue;
    position.early = true;
    const callers = position.node.kind === "final" ? position.module.callers.filter(({ early }) => early) : [];
    for (const { steps } of [position, ...callers]) for (const step of steps) if (isUnseen(step)) work.push(step.to);
  }
}

function spreadHeard(modules: readonly Module[], positions: readonly Position[]): void {
  const work = positions.toReversed();
  const add = (position: Position, heard: number): void => {
    if ((position.heard | heard) === position.heard) return;
    position.heard |= heard;
    // After an event, what came before it makes no difference.
    if (position.node.kind !== "choice") work.push(position);
  };
  const run = (): void => {
    for (let position = work.pop(); position; position = work.pop()) {
      for (const step of position.steps) add(step.to, heardAfter(step));
      if (position.callee && !position.dropped) add(entryOf(position.callee), position.heard);
      if (position.node.kind !== "final") continue;
      for (const { steps } of position.module.callers)
        for (const step of steps) if (step.via === position) add(step.to, position.heard);
    }
  };
  for (const module of modules) if (module.protocol.startable) add(entryOf(module), Heard.opening);
  run();

  const unled = new Set<Node>();
  for (const { leads, heard, node } of positions) if (leads && heard & ~Heard.ownEvent) unled.add(node);
  for (const { node, leads, steps } of positions)
    if (!leads && unled.has(node)) for (const step of steps) if (step.kind === "dialogue") add(step.to, Heard.unled);
  run();
}

function spreadBack(
  seeds: readonly Position[],
  fact: "acts" | "involves" | "marked" | "endless",
  through: (step: Step) => boolean,
): void {
  const work = [...seeds];
  for (const position of work) {
    if (position[fact] || position.dropped) continue;
    position[fact] = true;
    for (const step of position.sources) if (through(step)) work.push(step.from);
    if (position === entryOf(position.module)) for (const caller of position.module.callers) work.push(caller);
  }
}

function spreadTimers(acting: readonly Position[]): void {
  const work: [Position, Timer][] = [];
  for (const position of acting)
    for (const { transition } of sendsOf(position))
      if (transition?.trigger?.kind === "after") work.push([position, transition.trigger.timer]);
  for (const [position, timer] of work) {
    if (position.timers?.has(timer)) continue;
    (position.timers ??= new Set()).add(timer);
    for (const { arrow, from } of position.sources) if (!arrow.starts.includes(timer)) work.push([from, timer]);
  }
}
