// The finals that a run may yet reach when a service ends its part before it knows that the run is complete.
import { afterFailure, ending, endingOfExit, finalsOf, NO_FINAL, returnsToAgent } from "./ending.js";
import type { Call, Machine, View } from "./machine.js";
import { exitOf, machineName, receptionsOf, viewOf } from "./step.js";

/** A call that is open around the innermost. */
export interface Caller {
  readonly machine: Machine;
  readonly call: Call;
}

/**
 * The endings that an open call can still come to, as exits. They are kept apart, as each leads its caller to another view.
 * One that has only a final after a failure leads to none.
 */
export class Prospect {
  /** All their finals, as one ending. */
  readonly text: string;
  readonly ofCallers = new Map<Call, Prospect>();

  constructor(readonly endings: readonly string[]) {
    this.text = ending(endings.map(endingOfExit).flatMap(finalsOf));
  }
}

/** The prospects in all the machines that one role can play. Equal prospects are one object, however deep the calls. */
export class Prospects {
  private readonly reachable: ReadonlyMap<View, Cell>;
  private readonly ofViews = new Map<View, Prospect>();
  private readonly known = new Map<string, Prospect>();

  constructor(machines: readonly Machine[]) {
    this.reachable = reachableEndings(machines);
  }

  at(view: View): Prospect {
    let prospect = this.ofViews.get(view);
    if (!prospect) this.ofViews.set(view, (prospect = this.of([view])));
    return prospect;
  }

  /** The prospect of a caller whose callee has the prospect `inner`. */
  around({ machine, call }: Caller, inner: Prospect): Prospect {
    let prospect = inner.ofCallers.get(call);
    if (!prospect) {
      const returns = inner.endings.filter(leadsToView).map((text) => call.returns[text]);
      const next = [...returns, ...receptionsOf(call).map(([, { to }]) => to)];
      const failed = [NO_FINAL, ...inner.endings].flatMap((text) => exitsAfterFailure(call.ifFailed?.[text]));
      prospect = this.of(
        next.map((name) => viewOf(machine, name)),
        failed,
      );
      inner.ofCallers.set(call, prospect);
    }
    return prospect;
  }

  private of(views: readonly View[], failed: readonly string[] = []): Prospect {
    const reached = views.flatMap((view) => [...(this.reachable.get(view)?.endings ?? [])]);
    const endings = [...new Set([...reached, ...failed])].sort();
    const key = endings.join();
    let prospect = this.known.get(key);
    if (!prospect) this.known.set(key, (prospect = new Prospect(endings)));
    return prospect;
  }
}

function exitsAfterFailure(finals = ""): string[] {
  return finalsOf(finals).map(afterFailure);
}

function leadsToView(exit: string): boolean {
  return exit.includes(NO_FINAL) || returnsToAgent(exit);
}

/** By the outermost machine, which determines all the others. */
const cache = new WeakMap<Machine, Prospects>();

/**
 * For each open call, outermost first, the finals that it can still reach, as an ending. `machines` are all that the
 * role can play, and `callers` are the calls around `machine`, outermost first.
 */
export function earlyEndings(
  machines: readonly Machine[],
  callers: readonly Caller[],
  machine: Machine,
  view: View,
): string[] {
  const root = callers[0]?.machine ?? machine;
  let prospects = cache.get(root);
  if (!prospects) cache.set(root, (prospects = new Prospects(machines)));
  let prospect = prospects.at(view);
  const endings = [prospect.text];
  for (const caller of callers.toReversed()) {
    prospect = prospects.around(caller, prospect);
    endings.push(prospect.text);
  }
  return endings.reverse();
}

/** A set of endings that grows, and those who must hear of each. */
interface Cell {
  readonly endings: Set<string>;
  readonly listeners: ((text: string) => void)[];
}

/** For each view, the endings that its own call can come to. They are the least fixed point, so recursion is exact. */
function reachableEndings(machines: readonly Machine[]): Map<View, Cell> {
  const byName = new Map(machines.map((machine) => [machineName(machine), machine]));
  const cells = new Map<View, Cell>();
  // A queue, as a chain of views can be longer than the engine's stack is deep.
  const work: (() => void)[] = [];

  const cellOf = (view: View): Cell => {
    let cell = cells.get(view);
    if (!cell) cells.set(view, (cell = { endings: new Set(), listeners: [] }));
    return cell;
  };
  const add = (cell: Cell, text: string): void => {
    if (cell.endings.has(text)) return;
    cell.endings.add(text);
    for (const listener of cell.listeners) work.push(() => listener(text));
  };
  const listen = (cell: Cell, listener: (text: string) => void): void => {
    cell.listeners.push(listener);
    for (const text of cell.endings) work.push(() => listener(text));
  };
  const flow = (into: Cell, machine: Machine, name: string | undefined): void =>
    listen(cellOf(viewOf(machine, name)), (text) => add(into, text));
  const callOf = (machine: Machine, key: string): { call: Call; callee: Machine } => {
    const call = machine.calls?.[key];
    const callee = call && byName.get(call.callee);
    if (!callee) throw new Error(`${machineName(machine)} has no call ${key}; generate it again`);
    return { call, callee };
  };
  /** Opens the calls, and goes on from a view of the innermost, by default its entry. */
  const follow = (into: Cell, from: Machine, keys: readonly string[], to?: string): void => {
    let [cell, machine] = [into, from];
    for (const key of keys) {
      const [outer, caller] = [cell, machine];
      const { call, callee } = callOf(caller, key);
      for (const [, receive] of receptionsOf(call)) flow(outer, caller, receive.to);
      // The view that opens a call has in its own `ifFailed` all that can follow a failure inside.
      const resume = (text: string): void => {
        if (leadsToView(text)) flow(outer, caller, call.returns[text]);
      };
      cell = { endings: new Set(), listeners: [resume] };
      machine = callee;
    }
    flow(cell, machine, to ?? machine.entry?.view);
  };

  for (const machine of machines) {
    for (const view of Object.values(machine.views)) {
      const cell = cellOf(view);
      const exit = exitOf(view);
      if (exit !== undefined) add(cell, exit);
      for (const text of exitsAfterFailure(view.ifFailed)) add(cell, text);
      for (const [, { push = [], to }] of receptionsOf(view)) follow(cell, machine, push, to);
      for (const region of view.enters ?? []) flow(cell, machine, region);
      for (const { to } of view.moves ?? []) flow(cell, machine, to);
      if (view.enter) follow(cell, machine, [view.enter.call]);
      // No dialogue or branch ends the call that leads it, so only what follows them counts.
      if (view.each) flow(cell, machine, view.each.to);
      for (const to of Object.values(view.parallel?.to ?? {})) flow(cell, machine, to);
    }
  }
  for (let task = work.pop(); task; task = work.pop()) task();
  return cells;
}
