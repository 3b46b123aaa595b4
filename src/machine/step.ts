// What can be read from a machine or a view alone.
import type { Call, Machine, Receive, View } from "./machine.js";

export function viewOf(machine: Machine, name: string | undefined): View {
  const view = name === undefined ? undefined : machine.views[name];
  if (!view) throw new Error(`${machineName(machine)} has no view ${name}; generate it again`);
  return view;
}

export function machineName({ protocol, role }: Machine): string {
  return `${protocol.name}.${role}`;
}

/** The key of the caller's next view, if the call may be over. */
export function exitOf({ exit, ending }: View): string | undefined {
  return exit ?? ending;
}

export function hasAction({ moves, enter, each, parallel, end }: View): boolean {
  return (moves ?? enter ?? each ?? parallel ?? end) !== undefined;
}

/** Whether the view's handler is given `pass`. The types say so too, so it cannot depend on what is enabled. */
export function offersPass({ region, receives, moves }: View): boolean {
  return (region ?? receives) !== undefined || (moves?.some(({ after }) => after) ?? false);
}

/** All that can come in a view, or interrupt an open call, each with its label. */
export function receptionsOf(place: View | Call): [label: string, receive: Receive][] {
  return Object.entries({ ...("receives" in place && place.receives), ...place.interrupts });
}

/** Those of all the views and calls of a machine, after its `joins`. A label can be here more than once. */
export function allReceptions({ joins = {}, views, calls = {} }: Machine): [label: string, receive: Receive][] {
  return [...Object.entries(joins), ...[...Object.values(views), ...Object.values(calls)].flatMap(receptionsOf)];
}
