// The numbers under which a store keeps the parts of a program. The loader's own depend on the order of declarations,
// on the names of states and on durations. These depend only on structure, so a stored conversation survives such edits.
import { parseSlot } from "../../machine/slot.js";
import type { LoadedCall, LoadedMachine, LoadedMove, LoadedSplit, LoadedView, Program } from "../program/program.js";
import { setKey, sortedActs, sortedByCode, sortedByKey, sortedJoins, sortedMoves } from "./structure.js";

/** Between the loader's numbers and the stored ones. What no conversation can reach has no stored number. */
export interface Numbering {
  /** By the loader's number. */
  readonly stored: readonly (number | undefined)[];
  /** By the stored number. */
  readonly loaded: readonly number[];
}

export interface MachineLayout {
  /** Those of its own names. */
  readonly slots: Numbering;
  /** Those of the calls around it. Which it has depends on all its callers in the file, so they are stored by name. */
  readonly outerSlots: ReadonlyMap<string, number>;
  /** One for each timed event. */
  readonly timers: readonly EventTimers[];
}

/** The loader's numbers of the timers of all moves with one event. */
export interface EventTimers {
  readonly ofMoves: number[];
  readonly distinct: number[];
}

export interface Layout {
  /** 16 hex digits. Programs with the same digest give the same meaning to every stored number. */
  readonly digest: string;
  readonly views: Numbering;
  readonly moves: Numbering;
  readonly calls: Numbering;
  /** Those that the role sends. */
  readonly messages: Numbering;
  /** Observers and hooks. A state never refers to a handler. */
  readonly callbacks: Numbering;
  /** The name of the duration of each timed move, and of each deadline. */
  readonly durations: readonly string[];
  /** By the loader's number of a view, that of its machine. */
  readonly machines: readonly (MachineLayout | undefined)[];
  /** By the loader's number of a move, its acts. */
  readonly acts: readonly (Numbering | undefined)[];
}

const layouts = new WeakMap<Program["views"], Layout>();

export function layoutOf(program: Program): Layout {
  let layout = layouts.get(program.views);
  if (!layout) layouts.set(program.views, (layout = new Walk(program).layout()));
  return layout;
}

/** Gives each of the loader's numbers the next stored one, the first time that it is met. */
class Encounters implements Numbering {
  readonly stored: (number | undefined)[] = [];
  readonly loaded: number[] = [];

  meet(id: number): number {
    return (this.stored[id] ??= this.loaded.push(id) - 1);
  }
}

function numberingOf(sorted: readonly (readonly [string, number])[]): Numbering {
  const stored: (number | undefined)[] = [];
  sorted.forEach(([, id], index) => (stored[id] ??= index));
  return { stored, loaded: sorted.map(([, id]) => id) };
}

interface MachineDraft extends MachineLayout {
  readonly timers: EventTimers[];
  readonly byEvent: Map<string, EventTimers>;
}

/** Goes breadth-first through the views, and describes each in stored numbers for the digest. */
class Walk {
  private readonly views = new Encounters();
  private readonly moves = new Encounters();
  private readonly calls = new Encounters();
  private readonly callNumbers = new Map<string, number>();
  private readonly messages = new Map<string, number>();
  private readonly callbacks = new Map<string, number>();
  private readonly machines = new Map<LoadedMachine, MachineDraft>();
  private readonly acts: (Numbering | undefined)[] = [];
  private readonly durations: string[] = [];
  private readonly queue = new Set<LoadedView>();
  private readonly description: unknown[] = [];

  constructor(private readonly program: Program) {}

  layout(): Layout {
    const { program, description, views, moves, calls, acts } = this;
    const { root } = program;
    // A cast is kept by the index of each role.
    const roles = root.source.protocol.roles.map(({ name }) => name);
    description.push([roles, this.view(root.joining), root.entry && this.view(root.entry)]);
    for (const view of this.queue) {
      description.push(this.describe(view));
      if (program.regions) description.push(this.regions(view));
    }
    const [messages, callbacks] = [sortedByKey(this.messages), sortedByKey(this.callbacks)];
    description.push([messages, callbacks].map((entries) => entries.map(([key]) => key)));
    return {
      digest: digestOf(JSON.stringify(description)),
      views,
      moves,
      calls,
      messages: numberingOf(messages),
      callbacks: numberingOf(callbacks),
      durations: this.durations,
      machines: program.views.map(({ machine }) => this.machines.get(machine)),
      acts,
    };
  }

  private view(view: LoadedView): number {
    this.queue.add(view);
    return this.views.meet(view.id);
  }

  private machine(machine: LoadedMachine): MachineDraft {
    const known = this.machines.get(machine);
    if (known) return known;
    // Whether a role has a slot can also depend on other callers, so each has a place. One with no slot gets a number past them.
    const roles = machine.source.protocol.roles.map(({ name }, index) => [name, machine.slots.size + index] as const);
    const slots = sortedByKey(new Map([...roles, ...machine.slots])).filter(([name]) => !parseSlot(name));
    const outerSlots = new Map([...machine.slots].filter(([name]) => parseSlot(name)));
    const made: MachineDraft = { slots: numberingOf(slots), outerSlots, timers: [], byEvent: new Map() };
    this.machines.set(machine, made);
    for (const hook of Object.values(machine.hooks)) this.callback(machine, hook);
    // The frame of a call that has begun unseen is in the joining view, but takes no message there.
    this.description.push([machine.name, slots.map(([name]) => name), this.views.meet(machine.joining.id)]);
    return made;
  }

  private callback(machine: LoadedMachine, id: number): void {
    const name = this.program.callbacks[id];
    if (name) this.callbacks.set(`${machine.name} ${name.group ?? "hook"} ${name.key}`, id);
  }

  private call({ id, callee, returns, interrupts }: LoadedCall): number {
    const known = this.calls.stored[id];
    if (known !== undefined) return known;
    this.machine(callee);
    const key = JSON.stringify([
      callee.name,
      sortedByKey(returns).map(([ending, view]) => [ending, this.view(view)]),
      ...sortedByCode(interrupts).map(([code, { to }]) => [code, this.view(to)]),
    ]);
    // Another caller in the file can split one call into several that are alike.
    const alike = this.callNumbers.get(key);
    const number = alike === undefined ? this.calls.meet(id) : (this.calls.stored[id] = alike);
    this.callNumbers.set(key, number);
    // An interrupt can lead into the call that it ends, so that has its number by now.
    const receptions = this.receives(interrupts);
    if (alike === undefined) this.description.push(key, ...receptions);
    return number;
  }

  private describe(view: LoadedView): unknown {
    const { machine, enter, split, end, source } = view;
    this.machine(machine);
    const entry = enter?.call.callee.entry;
    return [
      machine.name,
      view.exit,
      source.self?.toSorted(),
      this.receives(view.receives),
      this.movesOf(view),
      enter && [this.call(enter.call), entry && this.view(entry)],
      split && this.split(split, source.each?.member),
      end && [end.outcome],
    ];
  }

  private regions({ interrupts, crossing, region }: LoadedView): unknown {
    return [
      this.receives(interrupts),
      crossing && [crossing.leaves, crossing.enters.map((view) => this.view(view))],
      region && [region.number, region.keeps],
    ];
  }

  private receives(receives: LoadedView["receives"]): unknown[] {
    return sortedByCode(receives).map(([code, { message, observer, push, to }]) => {
      if (observer !== undefined) this.callback(to.machine, observer);
      return [code, message?.stream, push.map((call) => this.call(call)), this.view(to)];
    });
  }

  private movesOf(view: LoadedView): unknown {
    const { machine } = view;
    return sortedMoves(view).map(([key, { id, source, acts, after, to }]) => {
      this.moves.meet(id);
      this.acts[id] = numberingOf(sortedActs(source));
      for (const act of acts) {
        this.callback(machine, act.observer);
        if (act.kind === "send") this.messages.set(`${machine.name} ${act.message.name}`, act.message.id);
      }
      if (after) this.timer(this.machine(machine), key, after);
      return [key, this.view(to)];
    });
  }

  private timer(
    { timers, byEvent }: MachineDraft,
    key: string,
    { timer, duration }: NonNullable<LoadedMove["after"]>,
  ): void {
    const known = byEvent.get(key) ?? { ofMoves: [], distinct: [] };
    if (known.ofMoves.push(timer) === 1) timers.push(known);
    if (!known.distinct.includes(timer)) known.distinct.push(timer);
    byEvent.set(key, known);
    this.durations.push(duration.name);
  }

  private split(split: LoadedSplit, member: string | undefined): unknown {
    if (split.kind === "parallel")
      return [
        split.branches.map(({ agents, view }) => [setKey(agents.source), this.view(view)]),
        sortedJoins(split).map(([key, view]) => [key, this.view(view)]),
      ];
    const { group, within, intos, dialogue, to } = split;
    if (within) this.durations.push(within.name);
    const names = intos.map(({ name }) => name).sort();
    return [member, setKey(group.source), within !== undefined, names, this.view(dialogue), this.view(to)];
  }
}

/** FNV-1a of 64 bits. It tells versions apart, and need not withstand an attacker. */
function digestOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}
