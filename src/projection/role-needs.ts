// Needs for roles, of this call and outer ones. Nothing binds a role, so they flow in bulk, as bits.
import { Heap } from "../reachability/heap.js";
import type { Budget } from "./budget.js";
import type { Module, Position } from "./position.js";

interface Numbering {
  readonly slots: string[];
  readonly bits: Map<string, bigint>;
}

export class RoleNeeds {
  private readonly numberings = new Map<Module, Numbering>();
  /** By position: all that it needs, and what of that has yet to flow on. */
  private readonly known: bigint[];
  private readonly fresh: bigint[];
  /** Later positions first, so that most are visited once. */
  private readonly work = new Heap<Position>(({ id }) => -id);

  constructor(
    positions: number,
    private readonly budget: Budget,
  ) {
    this.known = Array.from({ length: positions }, () => 0n);
    this.fresh = this.known.slice();
  }

  at(position: Position): string[] {
    return this.slotsOf(position.module, this.known[position.id] ?? 0n);
  }

  has(position: Position, slot: string): boolean {
    return ((this.known[position.id] ?? 0n) & (this.numberings.get(position.module)?.bits.get(slot) ?? 0n)) !== 0n;
  }

  need(position: Position, slot: string): void {
    let numbering = this.numberings.get(position.module);
    if (!numbering) this.numberings.set(position.module, (numbering = { slots: [], bits: new Map() }));
    let bit = numbering.bits.get(slot);
    if (bit === undefined) numbering.bits.set(slot, (bit = 1n << BigInt(numbering.slots.push(slot) - 1)));
    this.add(position, bit);
  }

  /** Lets needs flow until none is left to. `reached` hears of those at the positions that `watched` picks. */
  flow(watched: (position: Position) => boolean, reached: (position: Position, slot: string) => void): void {
    for (let position = this.work.pop(); position; position = this.work.pop()) {
      const bits = this.fresh[position.id] ?? 0n;
      this.fresh[position.id] = 0n;
      this.budget.spend(1, position);
      const numbers = this.numberings.get(position.module)?.bits;
      for (const { kind, from, transition } of position.sources) {
        // Whoever sees an event learns who its sender is.
        const sender = kind !== "silent" && transition ? numbers?.get(transition.event.sender.text) : undefined;
        this.add(from, sender === undefined ? bits : bits & ~sender);
      }
      if (watched(position)) for (const slot of this.slotsOf(position.module, bits)) reached(position, slot);
    }
  }

  private add(position: Position, bits: bigint): void {
    const { id, dropped } = position;
    const [known = 0n, fresh = 0n] = [this.known[id], this.fresh[id]];
    const added = bits & ~known;
    if (added === 0n || dropped) return;
    if (fresh === 0n) this.work.push(position);
    this.known[id] = known | added;
    this.fresh[id] = fresh | added;
  }

  private slotsOf(module: Module, bits: bigint): string[] {
    const slots = this.numberings.get(module)?.slots ?? [];
    const digits = bits.toString(2);
    const found: string[] = [];
    for (let at = digits.indexOf("1"); at >= 0; at = digits.indexOf("1", at + 1))
      found.push(slots[digits.length - 1 - at] ?? "");
    return found;
  }
}
