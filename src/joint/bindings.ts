// Which names every path to a node has bound, and which of them can be groups.
import type { RunStep } from "../diagnostics/diagnostic.js";
import type { Word } from "../syntax/tree.js";
import { intosOf } from "./calls.js";
import type { Draft } from "./draft.js";
import { arrowsOf, bindersOf, dialogueEvents, holdsInterrupts, isTransition, solve } from "./graph.js";
import type { Arrow, Node, Region } from "./model.js";
import { namesLostAt } from "./regions.js";
import { shorten, stepsAlong } from "./steps.js";

export type Kind = "one" | "group";

interface Binding {
  readonly word: Word;
  readonly group: boolean;
}

/** Two sets of names, as bits. */
interface Bits {
  readonly bound: bigint;
  readonly groups: bigint;
}

/** What an arrow does: it forgets the names in `touched`, then binds those in `bound`. */
interface Effect extends Bits {
  readonly touched: bigint;
}

/** The names at a node. Bits keep it small where thousands of nodes each add a name. */
class Names implements ReadonlyMap<string, Kind> {
  constructor(
    private readonly roles: ReadonlyMap<string, Kind>,
    private readonly masks: ReadonlyMap<string, bigint>,
    private readonly bits: Bits,
  ) {}

  get(name: string): Kind | undefined {
    const mask = this.masks.get(name);
    if (mask === undefined) return this.roles.get(name);
    if (!(this.bits.bound & mask)) return undefined;
    return this.bits.groups & mask ? "group" : "one";
  }
  has(name: string): boolean {
    return this.get(name) !== undefined;
  }
  get size(): number {
    return this.toMap().size;
  }
  forEach(visit: (kind: Kind, name: string, map: ReadonlyMap<string, Kind>) => void): void {
    for (const [name, kind] of this) visit(kind, name, this);
  }
  entries() {
    return this.toMap().entries();
  }
  keys() {
    return this.toMap().keys();
  }
  values() {
    return this.toMap().values();
  }
  [Symbol.iterator]() {
    return this.entries();
  }

  private toMap(): Map<string, Kind> {
    const map = new Map(this.roles);
    for (const name of this.masks.keys()) {
      const kind = this.get(name);
      if (kind) map.set(name, kind);
    }
    return map;
  }
}

export class Bindings {
  /** Those that are not late. */
  readonly roles = new Map<string, Kind>();
  /** Where each other name is bound. */
  readonly binders = new Map<string, Binding[]>();
  /** What to assume where no path leads: every name is bound, and is one agent if it ever is. */
  readonly anywhere: ReadonlyMap<string, Kind>;
  private readonly masks = new Map<string, bigint>();
  private readonly effects = new Map<object, Effect>();

  /** Fills in the `names` of every node. */
  constructor(private readonly draft: Draft) {
    const { roles } = draft.protocol;
    for (const { name, late, size } of roles) {
      if (late) this.declare(name);
      else this.roles.set(name, size === undefined ? "one" : "group");
    }
    this.declareBinders();
    let groups = 0n;
    for (const [name, binders] of this.binders) {
      const role = roles.find((one) => one.name === name);
      if (role ? role.size !== undefined : binders.every((binder) => binder.group))
        groups |= this.masks.get(name) ?? 0n;
    }
    const everything = { bound: (1n << BigInt(this.masks.size)) - 1n, groups };
    this.anywhere = this.masks.size === 0 ? this.roles : new Names(this.roles, this.masks, everything);

    const facts = draft.whole && this.masks.size > 0 ? this.solve() : [];
    const shared = new Map<Bits, Names>();
    for (const node of draft.nodes) {
      const bits = facts[node.index];
      if (bits && !shared.has(bits)) shared.set(bits, new Names(this.roles, this.masks, bits));
      node.names = (bits && shared.get(bits)) ?? this.anywhere;
    }
  }

  /**
   * A shortest path to `goal` at whose end `name` is not bound, and the last region on it whose interrupt unbinds it.
   * With `mustLose`, only paths on which an interrupt is the last to unbind it count.
   */
  pathWithout(name: string, goal: Node, mustLose = false): { steps: readonly RunStep[]; lostIn: Region | undefined } {
    interface Visit {
      readonly node: Node;
      readonly bound: boolean;
      readonly came?: { readonly from: Visit; readonly arrow: Arrow };
    }
    const mask = this.masks.get(name) ?? 0n;
    const queue: Visit[] = [{ node: this.draft.protocol.entry.to, bound: mustLose }];
    const seen = new Set<number>();
    for (const from of queue) {
      if (from.node === goal && !from.bound) {
        const arrows: Arrow[] = [];
        for (let { came } = from; came; came = came.from.came) arrows.push(came.arrow);
        const lostIn = arrows.find(({ to }) => namesLostAt(to).has(name))?.to.region;
        return { steps: shorten(stepsAlong(this.draft.protocol.entry.to, arrows.reverse())), lostIn };
      }
      for (const arrow of arrowsOf(from.node)) {
        const effect = this.effect(arrow, from.node);
        const isBound = ((effect?.bound ?? 0n) & mask) !== 0n || (mustLose && !holdsInterrupts(arrow.to));
        const bound = effect && effect.touched & mask ? isBound : from.bound;
        const key = arrow.to.index * 2 + Number(bound);
        if (!seen.has(key)) queue.push({ node: arrow.to, bound, came: { from, arrow } });
        seen.add(key);
      }
    }
    return { steps: [], lostIn: undefined };
  }

  private declareBinders(): void {
    const { events, nodes, declaration, scope } = this.draft;
    const binders = events
      .flatMap(bindersOf)
      .map(({ word, from, size }) => ({ word, group: size !== undefined, isNew: !from }));
    for (const node of nodes) {
      if (node.kind !== "each") continue;
      binders.push({ word: node.declaration.member, group: false, isNew: false });
      for (const word of intosOf(node.declaration)) binders.push({ word, group: true, isNew: false });
    }
    for (const binder of binders) {
      const { text } = binder.word;
      const role = declaration.roles.find(({ name }) => name.text === text);
      if (role && !binder.isNew) {
        const message = role.late
          ? `\`${text}\` is a late role, so only \`new\` can bind it.`
          : `\`${text}\` is a role, so it cannot be bound to other agents.`;
        scope.report.duplicate(binder.word, role.name, message, "Choose a name that no role has.");
      } else if (!this.roles.has(text)) this.declare(text).push(binder);
    }
  }

  private declare(name: string): Binding[] {
    const binders = this.binders.get(name) ?? [];
    if (!this.masks.has(name)) this.masks.set(name, 1n << BigInt(this.masks.size));
    this.binders.set(name, binders);
    return binders;
  }

  private solve(): (Bits | undefined)[] {
    return solve<Bits>(this.draft.protocol, {
      start: { bound: 0n, groups: 0n },
      across: (arrow, from, bits) => {
        const effect = this.effect(arrow, from);
        if (!effect?.touched) return bits;
        const kept = ~effect.touched;
        return { bound: (bits.bound & kept) | effect.bound, groups: (bits.groups & kept) | effect.groups };
      },
      meet: (known, arriving) => {
        const bound = known.bound & arriving.bound;
        const groups = (known.groups | arriving.groups) & bound;
        return bound === known.bound && groups === known.groups ? known : { bound, groups };
      },
    });
  }

  private effect(arrow: Arrow, from: Node): Effect | undefined {
    const key = isTransition(arrow)
      ? arrow.event
      : from.kind === "each" || holdsInterrupts(arrow.to)
        ? arrow
        : undefined;
    if (!key) return undefined;
    const known = this.effects.get(key);
    if (known) return known;
    const effect = { touched: 0n, bound: 0n, groups: 0n };
    const set = (name: string, kind: Kind | undefined): void => {
      const mask = this.masks.get(name) ?? 0n;
      effect.touched |= mask;
      effect.bound = kind ? effect.bound | mask : effect.bound & ~mask;
      effect.groups = kind === "group" ? effect.groups | mask : effect.groups & ~mask;
    };
    if (isTransition(arrow)) {
      for (const { word, size } of bindersOf(arrow.event)) set(word.text, size === undefined ? "one" : "group");
    } else if (holdsInterrupts(arrow.to)) for (const name of namesLostAt(arrow.to)) set(name, undefined);
    else if (from.kind === "each" && arrow === from.dialogue) set(from.member, "one");
    else if (from.kind === "each") {
      set(from.member, undefined);
      for (const { word } of dialogueEvents(from.dialogue.to).flatMap(bindersOf)) set(word.text, undefined);
      for (const name of from.intos) set(name, "group");
    }
    this.effects.set(key, effect);
    return effect;
  }
}
