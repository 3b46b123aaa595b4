// Turns one agent's trails into the runs that a finding shows, and words who the agent is.
import type { Run, RunStep } from "../diagnostics/diagnostic.js";
import { eventKey, printEvent } from "../joint/print.js";
import { hasRegions } from "../joint/regions.js";
import { shorten, stepOf } from "../joint/steps.js";
import { regionCrossed } from "../projection/own-regions.js";
import { finalName, isMarkAlone, type Module, type Position, type Step } from "../projection/position.js";
import { Witnesses, type Tagger, type Trail } from "../projection/witness.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";

const searches = new WeakMap<Analysis, Witnesses>();

export function witnesses(analysis: Analysis): Witnesses {
  const known = searches.get(analysis) ?? new Witnesses(sightOf, hasRegions(analysis.joint.protocols));
  searches.set(analysis, known);
  return known;
}

function sightOf({ kind, label, transition, from }: Step): string | undefined {
  if (kind === "sends" && transition) return `${from.module.protocolName} ${eventKey(transition.event)}`;
  return kind === "join" || (kind === "dialogue" && from.leads) ? kind : label;
}

export function isSeen(step: Step): boolean {
  return sightOf(step) !== undefined;
}

/** 1 if the agent saw the last event, or its mark, and 2 if it did not. */
export const lastEvent: Tagger = (tag, step) => {
  if (isSeen(step)) return 1;
  return step.kind === "silent" || step.kind === "skip" ? 2 : tag;
};

/** As `lastEvent`, but a mark does not put the agent in the event. */
export const lastParty: Tagger = (tag, step, depth) => (isMarkAlone(step) ? 2 : lastEvent(tag, step, depth));

/** "`Shop refund to Bank`" or "the end of state `Packing`" */
export function whatComes(step: Step): string {
  const event = isMarkAlone(step) ? undefined : step.transition?.event;
  return event ? `\`${printEvent(event)}\`` : `the end of state \`${regionCrossed(step)?.state.name}\``;
}

/** "`Buyer`" or "a member of `Voters`" */
export function who({ role }: Module): string {
  return role.size === undefined ? `\`${role.name}\`` : `a member of \`${role.name}\``;
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The trail as a run, or where the search gave up, any shortest run to `position`. */
export function runOf(
  analysis: Analysis,
  title: string,
  trail: Trail | undefined,
  position: Position,
  last?: RunStep,
): Run {
  if (!trail) return runTo(analysis, position.node, last);
  const steps: RunStep[] = last ? [{ ...last, depth: trail.stack?.depth ?? 0 }] : [];
  for (let at = trail; at.previous; at = at.previous) {
    const line = lineOf(at, at.previous);
    if (line) steps.push(line);
  }
  return { title, steps: shorten(steps.reverse()) };
}

/** Where the search for two runs gave up, the shortest runs that stand in for them may be one and the same. */
export function distinct(first: Run, second: Run): Run[] {
  const lines = ({ steps }: Run): string =>
    steps.map(({ span, text, depth }) => `${span.start} ${depth} ${text}`).join();
  return lines(first) === lines(second) ? [first] : [first, second];
}

/** The line for what the agent would do, or be sent, next. */
export function nextLine({ from, arrow }: Step, note: string): RunStep {
  return { ...stepOf(from.node, arrow, 0), note };
}

function lineOf({ step, stack }: Trail, previous: Trail): RunStep | undefined {
  const depth = previous.stack?.depth ?? 0;
  const { node, module } = previous.position;
  if (!step) return stepOf(node, undefined, depth);
  if (step.kind === "return")
    return {
      text: `${node.protocol.name} ends in ${finalName(previous.position)}`,
      span: node.span,
      depth: stack?.depth ?? 0,
    };
  const agent = module.role.size === undefined ? module.role.name : "this member";
  if (step.mark !== undefined) {
    const name = regionCrossed(step)?.state.name;
    const note = `${agent} ${isMarkAlone(step) ? "sees only" : "also sees"} that ${name} ${step.interrupt ? "is interrupted" : "is over"}`;
    const isOwnLine = !step.transition && (node.kind === "end" || step.from.pending);
    return {
      ...(isOwnLine ? { text: `${name} ends`, span: node.span, depth } : stepOf(node, step.arrow, depth)),
      note,
    };
  }
  const isPart = node.kind === "end" || (node.kind === "parallel" && step.kind === "dialogue");
  if (step.kind === "open" || (isPart && !step.interrupt)) return undefined;
  const line = stepOf(node, step.arrow, depth);
  if (step.to.dropped && !step.from.dropped) return { ...line, note: `${agent} is dropped` };
  if (step.kind === "silent") return { ...line, note: `${agent} does not see this` };
  return step.kind === "skip" ? { ...line, note: `${agent} sees none of this` } : line;
}

/** The last event, call or join of the trail that the agent had no part in. */
export function lastUnseen(trail: Trail | undefined): Step | undefined {
  for (let at = trail; at; at = at.previous)
    if (at.step?.kind === "silent" || (at.step?.kind === "skip" && !at.step.from.pending)) return at.step;
  return undefined;
}

/** Which call each event that the agent saw was in, with the calls numbered as it first saw into them. */
export function callsSeen(trail: Trail): string {
  const moves: Trail[] = [];
  for (let at: Trail | undefined = trail; at?.previous; at = at.previous) moves.push(at);
  const open: (number | undefined)[] = [undefined];
  const seen: number[] = [];
  let count = 0;
  for (const { step, stack } of moves.reverse()) {
    if (!step) open.push(undefined);
    else if (step.kind === "return" || step.kind === "open") open.length = 1 + (stack?.depth ?? 0);
    else if (step.transition && isSeen(step)) seen.push((open[open.length - 1] ??= count++));
  }
  return seen.join();
}
