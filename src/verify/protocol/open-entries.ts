// The open regions of a world, and how a step changes them.
import type { Transition } from "../../joint/model.js";
import { includes, unionOf, type Agents } from "../../joint/run/agents.js";
import { involving, partiesOf, Passage, without, type Entry, type Mark } from "../../joint/run/entries.js";
import type { Occurrence } from "../../joint/run/occurrences.js";

/** The keeper is stopping the members, so as to take an interrupt. */
export interface Stop {
  readonly interrupt: Transition;
  readonly dropping: Agents;
  /** The members to whom it has sent word, those who have had it, and those who have answered. */
  readonly told: Agents;
  readonly stopped: Agents;
  readonly answered: Agents;
}

/** An entry, with its place in a world. */
export interface OpenEntry extends Entry {
  /** Of the thread that entered. */
  readonly path: string;
  /** No other that is open has it. */
  readonly key: string;
  /** The interrupters that have asked the keeper. */
  readonly asked: Agents;
  readonly stop: Stop | undefined;
}

/** Those that the thread at `path` is in, outermost first. */
export function around(entries: readonly OpenEntry[], path: string): OpenEntry[] {
  return entries.filter((entry) => path.startsWith(entry.path));
}

/** Whether the one thread is the other, or lies inside it, either way round. */
export function areRelated(a: string, b: string | undefined): boolean {
  return b !== undefined && (a.startsWith(b) || b.startsWith(a));
}

export function isStopped(entries: readonly OpenEntry[], agent: number): boolean {
  return entries.some(({ keeper, stop }) => stop && (agent === keeper || includes(stop.stopped, agent)));
}

/** Those that a keeper has found to have failed, and has yet to drop. */
export function failing(entries: readonly OpenEntry[]): Agents {
  return unionOf(entries.map(({ stop }) => stop?.dropping ?? 0n));
}

/** The regions themselves follow from the threads. */
export function entriesKey(entries: readonly OpenEntry[]): string {
  let text = "";
  for (const { key, members, guarded, asked, stop } of entries) {
    text += `|${key} ${members} ${guarded} ${asked}`;
    if (stop) text += ` ${indexOf(stop.interrupt)} ${stop.told} ${stop.stopped} ${stop.answered}`;
  }
  return text;
}

export function indexOf(interrupt: Transition): number {
  return interrupt.from.transitions.indexOf(interrupt);
}

export class OpenEntries {
  readonly ended: OpenEntry[] = [];
  readonly begun: OpenEntry[] = [];
  readonly marks: Mark[] = [];

  constructor(
    /** Each comes before those inside it. */
    public open: readonly OpenEntry[],
    /** If not, regions have no members, which saves states where nothing depends on marks. */
    private readonly withMembers: boolean,
  ) {}

  get hasCrossed(): boolean {
    return this.ended.length + this.begun.length > 0;
  }

  /** Makes a step of the thread at `path`. With no `occurrence`, it is a start or a join. */
  step<Result>(path: string, occurrence: Occurrence | undefined, go: (passage: Passage) => Result): Result {
    const passage = new Passage(this.at(path), occurrence);
    const result = go(passage);
    this.record(path, passage);
    if (!occurrence) return result;
    const parties = this.withMembers ? partiesOf(occurrence) : 0n;
    this.open = this.open.map((entry) =>
      entry.path !== path && path.startsWith(entry.path) ? involving(entry, parties) : entry,
    );
    this.drop(occurrence.dropped, path);
    return result;
  }

  record(path: string, { entries: now, kept, marks }: Passage): void {
    const before = this.at(path);
    const after = now.map((changed, at): OpenEntry => {
      const entry = (at < kept && before[at]) || { path, key: `${path}${at}`, asked: 0n, stop: undefined };
      return { ...entry, ...changed, members: this.withMembers ? changed.members : 0n };
    });
    this.ended.push(...before.slice(kept));
    this.begun.push(...after.slice(kept));
    if (this.withMembers) this.marks.push(...marks);
    this.open = [...this.open.filter((entry) => entry.path !== path), ...after].sort((a, b) =>
      a.path < b.path ? -1 : Number(a.path > b.path),
    );
  }

  /** The dialogues of the thread at `path` are cut short. */
  endWithin(path: string): void {
    const isWithin = (entry: OpenEntry): boolean => entry.path !== path && entry.path.startsWith(path);
    this.ended.push(...this.open.filter(isWithin));
    this.open = this.open.filter((entry) => !isWithin(entry));
  }

  /** Those that have begun in this step are not affected. */
  drop(agents: Agents, path: string): void {
    const isAffected = (entry: OpenEntry): boolean =>
      path.startsWith(entry.path) && !this.begun.some(({ key }) => key === entry.key);
    this.open = this.open.map((entry) => (isAffected(entry) ? without(entry, agents) : entry));
  }

  change(key: string, how: (entry: OpenEntry) => Partial<OpenEntry>): void {
    this.open = this.open.map((entry) => (entry.key === key ? { ...entry, ...how(entry) } : entry));
  }

  private at(path: string): OpenEntry[] {
    return this.open.filter((entry) => entry.path === path);
  }
}
