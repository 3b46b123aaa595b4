// The names to which an event can send a notice without causing a finding of another kind.
import type { BarredFromNotices } from "../checks/region-borders.js";
import { namesBound } from "../joint/liveness.js";
import type { Transition } from "../joint/model.js";
import { isFixedRole } from "../joint/roles.js";
import { contains } from "../joint/sets.js";
import { sourceOf } from "../projection/needs.js";
import type { Module, Position, Step } from "../projection/position.js";
import { NOT_YET_NAMED } from "../reachability/seats.js";

/** The modules that a dropped member can be passed to. */
export function withDroppedAgents(modules: readonly Module[]): Set<Module> {
  const found = new Set(modules.filter(({ callers }) => callers.some(({ dropped }) => dropped)));
  for (const { positions } of found) for (const { callee } of positions) if (callee) found.add(callee);
  return found;
}

export class Recipients {
  private readonly dropped: ReadonlySet<Module>;
  private readonly untold = new Map<Module, Map<string, ReadonlySet<Position>>>();

  constructor(
    modules: readonly Module[],
    private readonly barred: BarredFromNotices,
  ) {
    this.dropped = withDroppedAgents(modules);
  }

  /** By name, the agents that it holds. `agents` are all who have a step for this event. */
  of<Agent extends { readonly step: Step }>(transition: Transition, agents: readonly Agent[]): Map<string, Agent[]> {
    const { event, from, staysIn } = transition;
    const { owner, protocol } = from;
    const bars = this.barred.get(transition) ?? [];
    const bound = namesBound(event);
    const held = new Map<string, Agent[]>();
    const barred = new Set<string>();
    for (const agent of agents) {
      const { kind, from: before, to } = agent.step;
      if (kind === "sends") continue;
      const isOutside =
        staysIn.some(({ among }) => among && !contains(among, to.seat.names)) ||
        bars.some((isBarred) => isBarred(before.seat, to.seat));
      // A name that this event is the last to read is no longer in the seat after it.
      const lapsed =
        before.seat === to.seat
          ? []
          : [...before.seat.names].filter((name) => !to.seat.names.has(name) && !bound.includes(name));
      for (const name of lapsed.length > 0 ? [...to.seat.names, ...lapsed] : to.seat.names) {
        if (name === NOT_YET_NAMED) continue;
        if (isOutside || to.dropped || this.dropped.has(to.module)) barred.add(name);
        if (!held.get(name)?.push(agent)) held.set(name, [agent]);
      }
    }
    const isKnown = (name: string): boolean =>
      isFixedRole(protocol, name) ||
      bound.includes(name) ||
      agents.every(({ step }) => step.kind !== "sends" || !this.whereUntold(step.from.module, name).has(step.from));
    for (const name of held.keys()) {
      const isThirdAgent = owner?.kind === "each" && name !== owner.hub && name !== owner.member;
      // A name that is bound inside a region means nothing to its interrupts.
      const isLost = from.interrupts && !from.names.has(name) && !bound.includes(name);
      if (isThirdAgent || isLost || barred.has(name) || !isKnown(name)) held.delete(name);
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
