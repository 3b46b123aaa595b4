// Where a stack of machines goes next. Nothing here changes anything.
import { labelCode } from "./label.js";
import type { Call, Machine, Receive, View } from "./machine.js";

/** One open call. All but the innermost wait at a `call`. */
export interface Stack {
  readonly machine: Machine;
  readonly call: Call | undefined;
  readonly caller: Stack | undefined;
}

export function viewOf(machine: Machine, name: string | undefined): View {
  const view = name === undefined ? undefined : machine.views[name];
  if (!view) throw new Error(`${machineName(machine)} has no view ${name}; generate it again`);
  return view;
}

export function machineName({ protocol, role }: Machine): string {
  return `${protocol.name}.${role}`;
}

export function hasAction({ moves, enter, each, parallel, end }: View): boolean {
  return (moves ?? enter ?? each ?? parallel ?? end) !== undefined;
}

/** Whether the view's handler is given `pass`. The types say so too, so it cannot depend on what is enabled. */
export function offersPass({ receives, moves }: View): boolean {
  return receives !== undefined || (moves?.some(({ after }) => after) ?? false);
}

/** The caller's view if the call has ended unseen, or undefined if it cannot have. */
export function viewOfCaller({ caller }: Stack, { ending }: View): View | undefined {
  return caller && ending !== undefined ? viewOf(caller.machine, caller.call?.returns[ending]) : undefined;
}

const tables = new WeakMap<object, Map<number, Receive>>();

export function byCode(receives: Readonly<Record<string, Receive>> | undefined, code: number): Receive | undefined {
  if (!receives) return undefined;
  let table = tables.get(receives);
  if (!table) {
    table = new Map(Object.entries(receives).map(([label, receive]) => [labelCode(label), receive]));
    tables.set(receives, table);
  }
  return table.get(code);
}

/** The edge that a label takes, and how many calls it shows to have ended. */
export function reception(top: Stack, at: View, code: number): { receive: Receive; returns: number } | undefined {
  let returns = 0;
  for (let stack: Stack | undefined = top, view: View | undefined = at; stack && view; returns++) {
    const receive = byCode(view.receives, code);
    if (receive) return { receive, returns };
    view = viewOfCaller(stack, view);
    stack = stack.caller;
  }
  return undefined;
}

/** Whether the agent has something to do on arriving at the view, or at its callers' if it has nothing left there. */
export function actsAt(top: Stack, at: View): boolean {
  for (let stack: Stack | undefined = top, view: View | undefined = at; stack && view; stack = stack.caller) {
    if (hasAction(view)) return true;
    view = view.receives ? undefined : viewOfCaller(stack, view);
  }
  return false;
}

/** Whether the whole run may be complete already. */
export function mayBeComplete(top: Stack, at: View): boolean {
  for (let stack = top, view: View | undefined = at; view; stack = stack.caller) {
    if (!stack.caller) return view.ending !== undefined;
    view = viewOfCaller(stack, view);
  }
  return false;
}
