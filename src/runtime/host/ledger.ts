// Counts the rounds of each circle of agents whose messages an observer has seen, for the depth of knowledge.
import type { Circle } from "../../machine/machine.js";
import type { RoundCounter } from "../core/effects.js";
import { Rounds, type Knowledge } from "../knowledge.js";

/**
 * The messages of one circle. A streamed one gains a level only from the message a whole window later, since no
 * earlier one shows its recipients that everyone has it. So a window of W has W series of rounds side by side.
 */
interface CircleRounds {
  /** The series that the latest message went on with comes last. */
  readonly series: Rounds[];
  /** Of the latest message. */
  event: number;
  sender: string;
  window: number;
}

interface ThreadRounds {
  /** By depth of call, and then by circle. */
  readonly calls: (Map<string, CircleRounds> | undefined)[];
  /** The rounds that are not known to be complete, oldest first, with the events that began them. */
  readonly underWay: Map<Rounds, number>;
  events: number;
}

export class Ledger implements RoundCounter {
  private readonly threads: (ThreadRounds | undefined)[] = [];
  /** For the observers of messages that are yet to run, in their order. */
  private readonly due: Knowledge[] = [];
  private sender = "";
  private window = 1;

  /** What the next observer of a message is given. */
  next(): Knowledge | undefined {
    return this.due.shift();
  }

  /** Whether user code waits for a depth. */
  get isAwaited(): boolean {
    return this.all().some(({ isAwaited }) => isAwaited);
  }

  /** The next observer is of a message whose rounds an earlier process has counted. */
  uncounted(): void {
    const rounds = new Rounds();
    this.due.push(rounds.begin());
    rounds.close();
  }

  closeAll(): void {
    for (const rounds of this.all()) rounds.close();
  }

  completed(thread: number, inFlight: number): void {
    const counted = this.threads[thread];
    if (!counted || counted.underWay.size === 0) return;
    for (const [rounds, event] of counted.underWay) {
      if (event > counted.events - inFlight) break;
      counted.underWay.delete(rounds);
      rounds.complete();
    }
  }

  event(thread: number, sender: string, window: number): void {
    const counted = this.threads[thread];
    if (counted) counted.events++;
    this.sender = sender;
    this.window = window;
  }

  /** Nothing is counted until a message is `observed`. */
  message(thread: number, depth: number, circle: Circle | undefined, peer: string, observed: boolean): void {
    if (!observed && !this.threads[thread]?.calls[depth]) return;
    const counted = (this.threads[thread] ??= { calls: [], underWay: new Map(), events: 0 });
    const circles = (counted.calls[depth] ??= new Map<string, CircleRounds>());
    // The key of a circle never starts with a space.
    const key = circle ? circle.of : ` ${peer}`;
    let known = circles.get(key);
    if (known && circle?.renews) {
      close(counted, known);
      circles.delete(key);
      known = undefined;
    }
    if (!known && !observed) return;
    if (!known) circles.set(key, (known = { series: [], event: -1, sender: "", window: 1 }));
    const rounds = (known.event === counted.events && known.series.at(-1)) || this.nextRound(counted, known);
    if (observed) this.due.push(rounds.begin());
  }

  left(thread: number, depth: number): void {
    const counted = this.threads[thread];
    for (const circles of counted?.calls.splice(depth) ?? [])
      for (const known of circles?.values() ?? []) if (counted) close(counted, known);
  }

  closed(thread: number): void {
    for (const rounds of this.threads[thread]?.underWay.keys() ?? []) rounds.close();
    this.threads[thread] = undefined;
  }

  private all(): Rounds[] {
    return this.threads.flatMap((counted) => [
      ...(counted?.underWay.keys() ?? []),
      ...(counted?.calls ?? []).flatMap((circles) => [...(circles?.values() ?? [])].flatMap(({ series }) => series)),
    ]);
  }

  /** The message goes on with every series that all of the circle know to be between rounds. */
  private nextRound({ underWay, events }: ThreadRounds, known: CircleRounds): Rounds {
    const { series } = known;
    const open = known.sender === this.sender ? known.window - 1 : 0;
    let rounds: Rounds | undefined;
    for (let oldest; series.length > open && (oldest = series[0]) && !underWay.has(oldest); series.shift())
      rounds = rounds?.merge(oldest) ?? oldest;
    series.push((rounds ??= new Rounds(events)));
    underWay.set(rounds, events);
    known.event = events;
    known.sender = this.sender;
    known.window = this.window;
    return rounds;
  }
}

/** The circle has no further rounds. */
function close({ underWay }: ThreadRounds, { series }: CircleRounds): void {
  for (const rounds of series) rounds.close(underWay.has(rounds));
}
