// The names to which an event can send a notice without causing a finding of another kind.
import { namesBound } from "../joint/liveness.js";
import type { Transition } from "../joint/model.js";
import { contains } from "../joint/sets.js";
import { sourceOf } from "../projection/needs.js";
import type { Module, Position, Step } from "../projection/position.js";

/** The modules that a dropped member can be passed to. */
export function withDroppedAgents(modules: readonly Module[]): Set<Module> {
  const found = new Set(modules.filter(({ callers }) => callers.some(({ dropped }) => dropped)));
  for (const { positions } of found) for (const { callee } of positions) if (callee) found.add(callee);
  return found;
}

export class Recipients {
  private readonly dropped: ReadonlySet<Module>;
  private readonly untold = new Map<Module, Map<string, ReadonlySet<Position>>>();

  constructor(modules: readonly Module[]) {
    this.dropped = withDroppedAgents(modules);
  }

  /** By name, the steps of the agents that it holds. `steps` are those of every agent for this event. */
  of({ event, from, staysIn }: Transition, steps: readonly Step[]): Map<string, Step[]> {
    const held = new Map<string, Step[]>();
    for (const step of steps)
      for (const name of step.kind === "sends" ? [] : step.to.seat.names)
        if (!held.get(name)?.push(step)) held.set(name, [step]);

    const { owner, protocol } = from;
    const isOutside = ({ to }: Step): boolean => staysIn.some(({ among }) => among && !contains(among, to.seat.names));
    const mayBeDropped = ({ to }: Step): boolean => to.dropped || this.dropped.has(to.module);
    const isKnown = (name: string): boolean =>
      protocol.roles.some((role) => role.name === name) ||
      namesBound(event).includes(name) ||
      steps.every((step) => step.kind !== "sends" || !this.whereUntold(step.from.module, name).has(step.from));
    for (const [name, own] of held) {
      const isThirdAgent = owner?.kind === "each" && name !== owner.hub && name !== owner.member;
      if (isThirdAgent || own.some(isOutside) || own.some(mayBeDropped) || !isKnown(name)) held.delete(name);
    }
    return held;
  }

  /** The positions at which the agent may not know who the bound name stands for. */
  private whereUntold(module: Module, name: string): ReadonlySet<Position> {
    const byName = this.untold.get(module) ?? new Map<string, ReadonlySet<Position>>();
    this.untold.set(module, byName);
    const known = byName.get(name);
    if (known) return known;
    const steps = module.positions.flatMap((position) => position.steps);
    const found = new Set(steps.flatMap((step) => (sourceOf(step, name) === "unseen" ? step.to : [])));
    for (const position of found)
      for (const step of position.steps) if (sourceOf(step, name) === "earlier") found.add(step.to);
    byName.set(name, found);
    return found;
  }
}
