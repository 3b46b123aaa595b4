// Keys and orders for the parts of a machine that are the same however the author has ordered or named things.
// Stored numbers rest on them, so a change here changes digests.
import { slotsIn } from "../../machine/agents.js";
import type { AgentSet, Amount, Move } from "../../machine/machine.js";
import type { LoadedMove, LoadedReceive, LoadedSplit, LoadedView } from "../program/program.js";

/** By code unit, since the order of a locale can change. */
export function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function sortedByKey<T>(entries: Iterable<readonly [string, T]>): (readonly [string, T])[] {
  return [...entries].sort(([a], [b]) => compare(a, b));
}

export function sortedByCode(receives: LoadedView["receives"]): (readonly [number, LoadedReceive])[] {
  return [...(receives ?? [])].sort(([a], [b]) => a - b);
}

function termsOf(set: AgentSet): string[] {
  if (typeof set === "string") return [set];
  return "union" in set ? set.union.flatMap(termsOf) : [`(${setKey(set.of)}-${setKey(set.without)})`];
}

export function setKey(set: AgentSet): string {
  return [...new Set(termsOf(set))].sort().join();
}

/** The keys of a move's acts in order, each with its index as written. */
export function sortedActs({ acts }: Move): (readonly [string, number])[] {
  // A name means other agents after a pick has bound it, so a send notes which picks it reads.
  const pickOf = new Map<string, number>();
  let picks = 0;
  const keys = acts.map((act) => {
    if ("decides" in act) return `decides ${act.decides}`;
    if ("pick" in act) {
      pickOf.set(act.pick, ++picks);
      return `pick ${picks} ${act.pick}[${act.least ?? ""}] ${act.from === undefined ? "new" : `in ${setKey(act.from)}`}`;
    }
    const read = [...new Set(act.to.flatMap(slotsIn).flatMap((name) => pickOf.get(name) ?? []))].sort((a, b) => a - b);
    return `${act.send.stream ? "stream" : "send"} ${act.send.name} to ${setKey({ union: act.to })}@${read.join()}`;
  });
  return sortedByKey(keys.map((key, index) => [key, index]));
}

function amountKey(amount: Amount): string {
  return typeof amount === "number" ? `${amount}` : `${amount.times}*${setKey(amount.count)}`;
}

function moveKey(move: Move): string {
  const { sender, when = [], otherwise, after, failed, notices = [] } = move;
  return JSON.stringify([
    sender,
    sortedActs(move).map(([key]) => key),
    after ? "after" : otherwise ? "otherwise" : failed === undefined ? "" : `failed ${setKey(failed)}`,
    when.map(({ left, is, right }) => `${amountKey(left)}${is}${amountKey(right)}`).sort(),
    notices.map(({ to, label }) => `${label} ${to}`).sort(),
  ]);
}

export function sortedMoves({ moves }: LoadedView): (readonly [string, LoadedMove])[] {
  return sortedByKey(moves.map((move) => [moveKey(move.source), move]));
}

/** A key of `to` has a part for each call that the agent may be in, in the order in which those were declared. */
export function sortedJoins({
  lines,
  to,
}: Extract<LoadedSplit, { kind: "parallel" }>): (readonly [string, LoadedView])[] {
  const keyOf = (taken: string): string =>
    taken
      .split(" or ")
      .map((part, call) => `${JSON.stringify(lines[call])} ${part}`)
      .sort()
      .join();
  return sortedByKey(Array.from(to, ([taken, view]) => [keyOf(taken), view]));
}
