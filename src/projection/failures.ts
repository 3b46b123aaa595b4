// The finals that a run can reach once `interrupt when failed` has dropped the agent. An agent that does not wait to
// be told of that must have them in its ending.
import { contains } from "../joint/sets.js";
import { afterFailure, NO_FINAL } from "../machine/ending.js";
import { finalName, whileOpen, withCalledModules, type Module, type Position, type Step } from "./position.js";

/** Whether the step is an interrupt for the failure of a set that holds the agent. */
export function fails({ from, transition }: Pick<Step, "from" | "transition">): boolean {
  const trigger = transition?.trigger;
  return !from.dropped && trigger?.kind === "failed" && contains(trigger.agents, from.seat.names);
}

/** Whether an `interrupt when failed` can drop the agent, in the module or in a call. */
export function canFail(module: Module): boolean {
  return [...withCalledModules([module])].some(({ positions }) => positions.some(({ steps }) => steps.some(fails)));
}

/** Fills in `ifFailed`. */
export function noteFailures(positions: readonly Position[]): void {
  const failed = new Set(
    positions.flatMap(({ node, steps }) => (node.region ? steps.filter(fails) : []).map(({ to }) => to)),
  );
  for (const position of failed) {
    for (const { to } of position.steps) failed.add(to);
    if (position.node.kind !== "final") continue;
    for (const { steps } of position.module.callers)
      for (const { via, to } of steps) if (via === position) failed.add(to);
  }
  for (const final of failed) {
    if (final.node.kind !== "final") continue;
    const before = new Set([final]);
    for (const position of before) {
      (position.ifFailed ??= new Set()).add(finalName(final));
      for (const step of position.dropped ? position.sources : [])
        if (failed.has(step.from) || fails(step) || (step.via && failed.has(step.via))) before.add(step.from);
    }
  }
}

/** The finals that follow a failure at any of the positions. */
export function finalsIfFailed(positions: Iterable<Position>): string[] {
  const finals: string[] = [];
  for (const { ifFailed } of positions) if (ifFailed) finals.push(...ifFailed);
  return finals;
}

/**
 * Pairs of a part of the callee's exit and a final that the caller then reaches with the agent dropped: after a final
 * that follows a failure in the call, and after `NO_FINAL` by a failure in a region around the call.
 */
export function failuresPast(call: Position): [string, string][] {
  const pairs: [string, string][] = [];
  for (const { via, to } of call.steps)
    if (via?.dropped && via.ifFailed)
      for (const final of to.ifFailed ?? []) pairs.push([afterFailure(finalName(via)), final]);
  for (const final of whileOpen(call)?.ifFailed ?? []) pairs.push([NO_FINAL, final]);
  return pairs;
}

/** The modules that can be called, at any depth, in a region from which the agent's failure leads to a final. */
export function calledInFailingRegions(modules: readonly Module[]): Set<Module> {
  return withCalledModules(modules.filter(({ callers }) => callers.some((call) => whileOpen(call)?.ifFailed)));
}
