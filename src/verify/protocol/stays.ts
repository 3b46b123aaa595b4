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
export interface Stay extends Entry {
  /** Of the thread that entered. */
  readonly path: string;
  /** No other that is open has it. */
  readonly key: string;
  /** The interrupters that have asked the keeper. */
  readonly asked: Agents;
  readonly stop: Stop | undefined;
}

/** Those that the thread at `path` is in, outermost first. */
export function around(stays: readonly Stay[], path: string): Stay[] {
  return stays.filter((stay) => path.startsWith(stay.path));
}

/** Whether the one thread is the other, or lies inside it, either way round. */
export function areRelated(a: string, b: string | undefined): boolean {
  return b !== undefined && (a.startsWith(b) || b.startsWith(a));
}

export function isStopped(stays: readonly Stay[], agent: number): boolean {
  return stays.some(({ keeper, stop }) => stop && (agent === keeper || includes(stop.stopped, agent)));
}

/** Those that a keeper has found to have failed, and has yet to drop. */
export function failing(stays: readonly Stay[]): Agents {
  return unionOf(stays.map(({ stop }) => stop?.dropping ?? 0n));
}

/** The regions themselves follow from the threads. */
export function staysKey(stays: readonly Stay[]): string {
  let text = "";
  for (const { key, members, guarded, asked, stop } of stays) {
    text += `|${key} ${members} ${guarded} ${asked}`;
    if (stop) text += ` ${indexOf(stop.interrupt)} ${stop.told} ${stop.stopped} ${stop.answered}`;
  }
  return text;
}

export function indexOf(interrupt: Transition): number {
  return interrupt.from.transitions.indexOf(interrupt);
}

export class Stays {
  readonly ended: Stay[] = [];
  readonly begun: Stay[] = [];
  readonly marks: Mark[] = [];

  constructor(
    /** Each comes before those inside it. */
    public open: readonly Stay[],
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
    this.open = this.open.map((stay) =>
      stay.path !== path && path.startsWith(stay.path) ? involving(stay, parties) : stay,
    );
    this.drop(occurrence.dropped, path);
    return result;
  }

  record(path: string, { entries, kept, marks }: Passage): void {
    const before = this.at(path);
    const after = entries.map((entry, at): Stay => {
      const stay = (at < kept && before[at]) || { path, key: `${path}${at}`, asked: 0n, stop: undefined };
      return { ...stay, ...entry, members: this.withMembers ? entry.members : 0n };
    });
    this.ended.push(...before.slice(kept));
    this.begun.push(...after.slice(kept));
    if (this.withMembers) this.marks.push(...marks);
    this.open = [...this.open.filter((stay) => stay.path !== path), ...after].sort((a, b) =>
      a.path < b.path ? -1 : Number(a.path > b.path),
    );
  }

  /** The dialogues of the thread at `path` are cut short. */
  endWithin(path: string): void {
    const isWithin = (stay: Stay): boolean => stay.path !== path && stay.path.startsWith(path);
    this.ended.push(...this.open.filter(isWithin));
    this.open = this.open.filter((stay) => !isWithin(stay));
  }

  /** Those that have begun in this step are not affected. */
  drop(agents: Agents, path: string): void {
    const isAffected = (stay: Stay): boolean =>
      path.startsWith(stay.path) && !this.begun.some(({ key }) => key === stay.key);
    this.open = this.open.map((stay) => (isAffected(stay) ? without(stay, agents) : stay));
  }

  change(key: string, how: (stay: Stay) => Partial<Stay>): void {
    this.open = this.open.map((stay) => (stay.key === key ? { ...stay, ...how(stay) } : stay));
  }

  private at(path: string): Stay[] {
    return this.open.filter((stay) => stay.path === path);
  }
}
