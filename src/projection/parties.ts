// Whether an agent is a party to the event before a call, and to a call's last event. Either can make it a member.
import type { Node } from "../joint/model.js";
import type { Seat } from "../reachability/seats.js";
import { entryOf, Part, type Module, type Position, type Step } from "./position.js";

type Facts = Map<Node, Map<Seat, number>>;

/** Found on positions that know nothing of members. Each answer is a union of `Part` bits. */
export class Parties {
  private readonly finals: Facts = new Map();
  private readonly entries: Facts = new Map();

  constructor(modules: readonly Module[]) {
    const parts = partsAt(modules);
    const before = partsBeforeCalls(modules, parts);
    const note = (facts: Facts, { node, seat }: Position, bits = 0): unknown =>
      facts.set(node, (facts.get(node) ?? new Map<Seat, number>()).set(seat, bits));
    for (const module of modules) {
      note(this.entries, entryOf(module), before.get(module));
      for (const final of module.finals) if (!final.dropped) note(this.finals, final, parts.get(final));
    }
  }

  atFinal(node: Node, seat: Seat): number {
    return this.finals.get(node)?.get(seat) ?? 0;
  }

  /** Of the event before the call, in all its callers. It is 0 if there are none. */
  atEntry(node: Node, seat: Seat): number {
    return this.entries.get(node)?.get(seat) ?? 0;
  }
}

function partsAt(modules: readonly Module[]): Map<Position, number> {
  const parts = new Map<Position, number>();
  const work: Position[] = [];
  const add = (position: Position, bits: number): void => {
    const known = parts.get(position) ?? 0;
    if ((known | bits) === known) return;
    parts.set(position, known | bits);
    work.push(position);
  };
  const after = ({ kind, from, via }: Step): number => {
    const bits = parts.get(from) ?? 0;
    const passed = (bits & Part.none) | (bits & ~Part.none && Part.earlier);
    if (bits === 0) return 0;
    if (kind === "sends" || kind === "receives") return Part.last;
    if (kind === "open" || from.leads) return Part.earlier;
    if (!via) return passed;
    const inner = parts.get(via) ?? 0;
    return (inner & ~Part.none) | (inner & Part.none && passed);
  };
  for (const module of modules) add(entryOf(module), Part.none);
  for (let position = work.pop(); position; position = work.pop()) {
    for (const step of position.steps) add(step.to, after(step));
    if (position.node.kind !== "final") continue;
    for (const { steps } of position.module.callers)
      for (const step of steps) if (step.via === position) add(step.to, after(step));
  }
  return parts;
}

function partsBeforeCalls(modules: readonly Module[], parts: ReadonlyMap<Position, number>): Map<Module, number> {
  const before = new Map<Module, number>();
  const work: [Module, number][] = [];
  for (const module of modules) {
    if (module.protocol.startable) work.push([module, Part.none]);
    for (const caller of module.callers) {
      // A call that begins its own call has the same event before it.
      const inherited = caller === entryOf(caller.module) ? Part.none : 0;
      if (!caller.dropped) work.push([module, (parts.get(caller) ?? 0) & ~inherited]);
      if (inherited && caller.sources.some(isMissed)) work.push([module, Part.earlier]);
    }
  }
  for (const [module, bits] of work) {
    const known = before.get(module) ?? 0;
    if ((known | bits) === known) continue;
    before.set(module, known | bits);
    const { callee } = entryOf(module);
    if (callee) work.push([callee, bits]);
  }
  return before;
}

/** Whether the agent can be missing from the last event of the step. */
function isMissed({ kind }: Step): boolean {
  return kind !== "sends" && kind !== "receives";
}
