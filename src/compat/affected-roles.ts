// The roles whose own code a change can touch: those whose messages, moves or handler names differ.
import { finalsOf } from "../machine/ending.js";
import type { AgentSet, Machine, Message, Move, Receive, View } from "../machine/machine.js";
import { allReceptions, machineName, receptionsOf, viewOf } from "../machine/step.js";
import { both, differ, type Pair } from "./difference.js";
import { match } from "./match.js";
import { machinesByRole, type CheckedVersion } from "./version.js";

/** In alphabetical order. A role that is declared otherwise, or in one version only, is among them. */
export function affectedRoles(versions: Pair<CheckedVersion>): string[] {
  const [olds, news] = both(versions, machinesByRole);
  return [...new Set([...olds.keys(), ...news.keys()])].sort().filter((role) => {
    const [was, is] = [olds.get(role), news.get(role)];
    if (!was || !is || !areEqualData(both([was, is], declaredRole))) return true;
    const { pairs, removed, added } = match([was, is], machineName);
    return (
      [...removed, ...added].some((machine) => viewTexts(machine) !== "") ||
      !pairs.every(areAlike) ||
      !runAlike([was, is])
    );
  });
}

function declaredRole([own]: readonly Machine[]): unknown {
  return own?.protocol.roles.find(({ name }) => name === own.role);
}

function areAlike(machines: Pair<Machine>): boolean {
  const messages = match(both(machines, messagesOf), ({ name }) => name).pairs;
  return !differ(machines, viewTexts) && messages.every(areEqualData);
}

function viewsOf({ joins, views }: Machine): View[] {
  return [{ receives: joins }, ...Object.values(views)];
}

function messagesOf(machine: Machine): Message[] {
  const received = allReceptions(machine).flatMap(([, { message }]) => message ?? []);
  const acts = viewsOf(machine).flatMap(({ moves = [] }) => moves.flatMap((move) => move.acts));
  return [...new Set([...received, ...acts.flatMap((act) => ("send" in act ? [act.send] : []))])];
}

function viewTexts(machine: Machine): string {
  return [...new Set(viewsOf(machine).map((view) => viewText(view, machine)))].sort().join("");
}

function viewText(view: View, machine: Machine): string {
  const { enter, each, parallel, end, region, enters, leaves } = view;
  const parts = [
    ...receptionsOf(view).map(([label]) => label),
    region && (region.keeps ? "keeps" : "interrupts"),
    enters && `enters ${enters.length}`,
    leaves && `leaves ${leaves.length}`,
    ...(view.moves ?? []).map(moveText),
    enter && `call ${machine.calls?.[enter.call]?.callee}`,
    each && JSON.stringify([each.member, setText(each.group), each.within, each.intos.toSorted()]),
    parallel?.branches.map(({ agents }) => setText(agents)).join(" and "),
    end?.outcome,
  ];
  return parts
    .flatMap((part) => (part ? `${part};` : []))
    .sort()
    .join("");
}

function moveText({ name, handler, when, otherwise, after, failed, acts, notices }: Move): string {
  const done = acts.map((act) => ("send" in act ? [act.send.name, setText({ union: act.to })] : act));
  return JSON.stringify([
    name,
    handler,
    when,
    otherwise && true,
    after?.name,
    after?.milliseconds,
    failed && setText(failed),
    done,
    notices,
  ]);
}

function setText(set: AgentSet): string {
  if (typeof set === "string") return set;
  return "union" in set ? set.union.map(setText).sort().join() : `(${setText(set.of)}-${setText(set.without)})`;
}

/** A view of one of a role's machines. */
interface Place {
  readonly machine: Machine;
  readonly view: View;
}

/** Whether the same moves and messages lead to views that are alike. The role's own machine comes first. */
function runAlike(played: Pair<readonly Machine[]>): boolean {
  const [[was], [is]] = played;
  if (!was || !is) return was === is;
  const tables = both(played, (machines) => new Map(machines.map((machine) => [machineName(machine), machine])));
  const met = new Map<View, Set<View>>();
  const queue: Pair<Place>[] = [];
  const visit = (pair: Pair<Place>): void => {
    const partners = met.get(pair[0].view) ?? new Set<View>();
    if (!partners.has(pair[1].view)) queue.push(pair);
    met.set(pair[0].view, partners.add(pair[1].view));
  };
  visit(both([was, is], (machine) => ({ machine, view: { receives: machine.joins } })));
  if (was.entry && is.entry) visit([placeIn(was, was.entry.view), placeIn(is, is.entry.view)]);
  for (const pair of queue) {
    if (differ(pair, ({ view, machine }) => viewText(view, machine))) return false;
    if (endDifferently([pair[0].view, pair[1].view])) return false;
    const next = [nextPlaces(pair[0], tables[0]), nextPlaces(pair[1], tables[1])] as const;
    for (const [[, before], [, after]] of match(next, ([key]) => key).pairs) visit([before, after]);
  }
  return true;
}

function placeIn(machine: Machine, view: string): Place {
  return { machine, view: viewOf(machine, view) };
}

/** By what leads to them. A call leads both into its callee and past it. */
function nextPlaces({ machine, view }: Place, machines: ReadonlyMap<string, Machine>): [string, Place][] {
  const { moves = [], enter, enters = [], each, parallel } = view;
  const found: [string, Place][] = [];
  const followed = new Set<object>();
  const add = (key: string, within: Machine | undefined, name: string | undefined): void => {
    if (within && name !== undefined) found.push([key, placeIn(within, name)]);
  };
  const call = (key: string, caller: Machine | undefined, name: string): Machine | undefined => {
    const { callee = "", returns = {}, interrupts = {} } = caller?.calls?.[name] ?? {};
    // An interrupt can lead into the same call again.
    if (!followed.has(interrupts)) {
      followed.add(interrupts);
      for (const [label, interrupt] of Object.entries(interrupts)) receive(`${key} ${label}`, caller, interrupt);
    }
    for (const [ending, to] of Object.entries(returns)) add(`${key} ${callee} ${ending}`, caller, to);
    return machines.get(callee);
  };
  const receive = (key: string, within: Machine | undefined, { push = [], to }: Receive): void => {
    let innermost = within;
    for (const name of push) innermost = call(key, innermost, name);
    add(key, innermost, to);
  };
  for (const [label, reception] of receptionsOf(view)) receive(label, machine, reception);
  for (const [index, name] of enters.entries()) add(`region ${index}`, machine, name);
  for (const move of moves) add(moveText(move), machine, move.to);
  const callee = enter && call("call", machine, enter.call);
  add("call", callee, callee?.entry?.view);
  add("dialogue", machine, each?.dialogue);
  add("join", machine, each?.to);
  for (const [index, branch] of parallel?.branches.entries() ?? []) add(`branch ${index}`, machine, branch.view);
  for (const [lines, to] of Object.entries(parallel?.to ?? {})) add(`join ${lines}`, machine, to);
  return found;
}

/** A role that is merely unsure among other finals than before has the same moves. */
function endDifferently(views: Pair<View>): boolean {
  const [was, is] = both(views, ({ ending }) => (ending ? finalsOf(ending) : []));
  return was.length > 0 && is.length > 0 && !was.some((final) => is.includes(final));
}

/** Declared types are functions, which can lead round in a circle. */
function areEqualData(roots: Pair<unknown>): boolean {
  const met = new Map<object, Set<object>>();
  const queue = [roots];
  for (const pair of queue) {
    const [was, is] = both(pair, unwrapped);
    if (typeof was !== "object" || typeof is !== "object" || !was || !is) {
      if (was !== is) return false;
      continue;
    }
    const partners = met.get(was) ?? new Set<object>();
    if (partners.has(is)) continue;
    met.set(was, partners.add(is));
    for (const key of Object.keys({ ...was, ...is })) queue.push([Reflect.get(was, key), Reflect.get(is, key)]);
  }
  return true;
}

function unwrapped(value: unknown): unknown {
  let part = value;
  while (typeof part === "function") part = Reflect.apply(part, undefined, []);
  return part;
}
