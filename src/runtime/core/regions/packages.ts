// What packages say of regions. docs/wire-packages.md describes it.
import { Malformed, type Reader, type Writer } from "../../bytes.js";
import { begin } from "../delivery.js";
import type { StepContext } from "../effects.js";
import { Flag, Kind } from "../packages.js";
import type { Peer } from "../state.js";
import type { NamedEntry } from "./state.js";

/** The first byte of the body of a request that has `Flag.region`. The numbers of some entries follow. */
export const RegionKind = {
  /** To the keeper, from an agent that has had its first event in those entries. */
  join: 0,
  welcome: 1,
  /** The entries are over, so the event never happened. */
  refuse: 2,
  stop: 3,
  /** The sender's events have all been acknowledged, and it will send no more. */
  stopped: 4,
  /** The same, and its part is over. */
  over: 5,
  /** A peer of the sender's has failed, or has left. */
  report: 6,
} as const;

/** What the keeper adds to an event that ends regions. The event itself follows only for its recipients. */
export interface Ending {
  /** The outermost that is over. Those inside it are over too. */
  readonly entry: number;
  readonly interrupted: boolean;
  /** The receiver's proposal has happened: this is its `index`. */
  readonly won: number | undefined;
  /** The codes of the marks that come alone, innermost first. */
  readonly marks: readonly number[];
}

/** It comes before the label of every event in a conversation that has regions. */
export interface RegionHead {
  /** Those that are open after the event, outermost first. */
  readonly entries: readonly NamedEntry[];
  readonly ending?: Ending | undefined;
}

/** Most keepers are one of the two agents, and need no name. */
const Keeper = { sender: 0, receiver: 1, named: 2 } as const;

export function writeHead(writer: Writer, { entries, ending }: RegionHead, from: string, to: string): void {
  // It is never 0, which would begin the name of a version.
  writer.uint(1 + 2 * entries.length + Number(ending !== undefined));
  for (const { keeper, number } of entries) {
    writer.u32(number);
    writer.byte(keeper === from ? Keeper.sender : keeper === to ? Keeper.receiver : Keeper.named);
    if (keeper !== from && keeper !== to) writer.string(keeper);
  }
  if (!ending) return;
  writer.u32(ending.entry);
  writer.uint(ending.won === undefined ? Number(ending.interrupted) : 2 + ending.won);
  writeNumbers(writer, ending.marks);
}

export function readHead(reader: Reader, from: string, to: string): RegionHead {
  const first = reader.uint() - 1;
  if (first < 0) throw new Malformed("an event does not say which regions it is in");
  const entries: NamedEntry[] = [];
  for (let count = Math.floor(first / 2); count > 0; count--) {
    const [number, who] = [reader.u32(), reader.byte()];
    entries.push({ number, keeper: who === Keeper.sender ? from : who === Keeper.receiver ? to : reader.string() });
  }
  if (first % 2 === 0) return { entries };
  const [entry, how] = [reader.u32(), reader.uint()];
  return {
    entries,
    ending: { entry, interrupted: how > 0, won: how > 1 ? how - 2 : undefined, marks: readNumbers(reader) },
  };
}

function writeNumbers(writer: Writer, numbers: readonly number[]): void {
  writer.uint(numbers.length);
  for (const number of numbers) writer.u32(number);
}

export function readNumbers(reader: Reader): number[] {
  const numbers: number[] = [];
  for (let count = reader.uint(); count > 0; count--) numbers.push(reader.u32());
  return numbers;
}

/** Sends a package about some entries. `rest` writes what its kind has beside them. */
export function tell(
  cx: StepContext,
  peer: Peer,
  kind: number,
  entries: readonly number[],
  rest?: (writer: Writer) => void,
): void {
  const writer = begin(cx, peer, Kind.request | Flag.region, peer.sent);
  writer.byte(kind);
  writeNumbers(writer, entries);
  rest?.(writer);
  cx.effects.commit(peer.index, false);
}

/** Whether the package asks to join. It takes nothing from the reader. */
export function isJoin({ kind, flags }: { kind: number; flags: number }, body: Reader): boolean {
  return kind === Kind.request && (flags & Flag.region) !== 0 && body.peek() === RegionKind.join && body.remaining > 0;
}
