// When the random players of one conversation interrupt it. Left to their usual pace, they would nearly always do so at once.
import type { Machine } from "../../machine/machine.js";
import type { Clock, Timer } from "../clock.js";
import { reachedBy, type Trace } from "../core/trace.js";
import { isOutside } from "../host/handles/outside.js";
import { PromptContext } from "../host/prompt.js";
import { movesOf, type RoleCode } from "../host/role.js";
import type { Random } from "../random.js";
import type { Entry, OpenRegions } from "./open-regions.js";

/** The agents of one role of the started protocol. */
export interface Players {
  /** Those of the role and of all that it can come to play, its own first. */
  readonly machines: readonly Machine[];
  /** How many they are. By default one. */
  readonly count?: number | undefined;
  /** In place of the specification's durations. */
  readonly timers?: Readonly<Record<string, number | undefined>> | undefined;
  /** The user's handlers, if they have those. Only the ones that are `outside` are then played at random. */
  readonly code?: RoleCode;
}

/** By default, about half of the conversations are interrupted. */
export type InterruptPlan = boolean | { readonly role?: string; readonly after?: number } | undefined;

/** How many events of a run happen in regions, and how many while an agent could be killed. */
export interface Lengths {
  readonly inRegions: number;
  readonly guarded: number;
}

export interface Pace {
  readonly clock: Clock;
  readonly random: Random;
  /** Milliseconds in which a keeper can stop the members. */
  readonly pause: number;
  /** Milliseconds with no event, after which a region is taken to be waiting for an interrupt. */
  readonly quiet: number;
  /** Those of the same run when it is left alone, if they are known. */
  readonly lengths?: Lengths | undefined;
}

/** An interrupt that can be brought about: a timer's, or else a handler's. */
interface Way {
  readonly role: string | undefined;
  readonly machine: Machine;
  readonly region: number;
  readonly milliseconds: number | undefined;
}

interface Waiting {
  readonly machine: Machine;
  readonly region: number | undefined;
  readonly release: () => void;
}

/** Some interrupts come too late, so more than half of the conversations try. */
const TRYING = 0.65;
const MOST = 3;
/** A region in which one agent sends another so many events is taken to loop until it is interrupted. */
const LOOPING = 100;

/**
 * Draws a number of events below `length`. Where that is not known it is mostly a few, since most regions are short,
 * and otherwise up to as many as all agents have moves.
 */
export function pointsIn(players: readonly Players[], random: Random, length: number | undefined): () => number {
  const moves = players.reduce((sum, { machines, count = 1 }) => sum + count * machines.flatMap(movesOf).length, 0);
  return () => Math.floor(random() * (length ?? (random() < 0.2 ? moves : 2 ** (0.5 + 2 * random()))));
}

export class Interruptions {
  /** How many have happened in regions. */
  events = 0;
  private readonly ways: readonly Way[];
  private readonly somePoint: () => number;
  private readonly waiting = new Set<Waiting>();
  /** How many more are to happen, and how many events in regions are to come before the next. */
  private left: number;
  private countdown: number;
  private attempt: { readonly entry: Entry; readonly way: Way; released: boolean } | undefined;
  /** The other handlers answer no sooner. */
  private heldUntil = -Infinity;
  private readonly counts = new Map<string, number>();
  private timer: Timer | undefined;

  constructor(
    players: readonly Players[],
    private readonly regions: OpenRegions,
    private readonly pace: Pace,
    private readonly plan: InterruptPlan,
  ) {
    const { random } = pace;
    const tries = plan === undefined ? random() < TRYING : plan !== false;
    this.ways = players.flatMap(waysOf);
    this.somePoint = pointsIn(players, random, pace.lengths?.inRegions);
    this.left = !tries ? 0 : typeof plan === "object" ? 1 : 1 + Math.floor(random() * MOST);
    this.countdown = (typeof plan === "object" ? plan.after : undefined) ?? this.somePoint();
  }

  /** A keeper may be stopping its members. */
  get isUnderWay(): boolean {
    const now = this.pace.clock.now();
    return this.attempt !== undefined || this.nextTimer() <= now + this.pace.pause;
  }

  /** Undefined if the handler of an interrupt is to pass. Otherwise it is to answer when this resolves, which may be never. */
  turnOf(prompt: PromptContext): Promise<void> | undefined {
    if (this.plan === false) return undefined;
    const { machine, source } = PromptContext.promptOf(prompt).view;
    return new Promise((release) => {
      const waiting = { machine: machine.source, region: source.region?.number, release };
      this.waiting.add(waiting);
      prompt.signal.addEventListener("abort", () => this.waiting.delete(waiting));
      this.release();
    });
  }

  /** How long any other handler thinks: long enough for the interrupt that is due, and too briefly for a timer that is not. */
  hesitate(usual: number): number {
    const now = this.pace.clock.now();
    return this.heldUntil > now ? this.heldUntil - now : Math.max(0, Math.min(usual, (this.nextTimer() - now) / 4));
  }

  /** Keeps the other handlers from answering for so many milliseconds. */
  hold(milliseconds: number): void {
    this.heldUntil = Math.max(this.heldUntil, this.pace.clock.now() + milliseconds);
  }

  /** `regions` must have followed it first. `yields`: a failure is to come first, so its events do not count. */
  follow(trace: Trace, yields: boolean): void {
    const { entries } = this.regions;
    if (trace.type === "interrupting") {
      this.left--;
      this.countdown = this.somePoint();
    } else if (trace.type === "left") {
      if (this.attempt && !entries.includes(this.attempt.entry))
        [this.attempt, this.heldUntil] = [undefined, -Infinity];
      if (entries.length === 0) this.counts.clear();
      this.watch();
    } else if (trace.type === "entered") this.review(false, yields);
    else if (trace.type === "sent" && entries.length > 0) {
      const pair = JSON.stringify([trace.agent, reachedBy(trace.event)[0]]);
      const count = (this.counts.get(pair) ?? 0) + 1;
      this.counts.set(pair, count);
      this.events++;
      if (!yields) this.countdown--;
      this.review(count > LOOPING, yields);
    }
  }

  stop(): void {
    this.timer?.cancel();
  }

  private review(loops: boolean, yields: boolean): void {
    const role = typeof this.plan === "object" ? this.plan.role : undefined;
    if (loops) this.begin(() => true);
    else if (this.left > 0 && this.countdown <= 0 && !yields)
      this.begin((way) => role === undefined || way.role === role);
    this.watch();
  }

  /** A timer needs no help to end a region in which nothing happens. */
  private watch(): void {
    const { clock, quiet } = this.pace;
    this.timer?.cancel();
    if (this.regions.entries.length === 0 || this.plan === false) return;
    this.timer = clock.after(quiet, () => {
      if (this.attempt && this.attempt.way.milliseconds === undefined) this.attempt = undefined;
      this.begin(({ milliseconds }) => milliseconds === undefined);
    });
  }

  private begin(fits: (way: Way) => boolean): void {
    if (this.attempt || this.plan === false) return;
    const { clock, random, pause } = this.pace;
    const open = this.openWays().filter(({ way }) => fits(way));
    const chosen = open[Math.floor(random() * open.length)];
    if (!chosen) return;
    const { milliseconds } = chosen.way;
    const due = milliseconds === undefined ? clock.now() : chosen.entry.since + milliseconds;
    // Now and then the interrupt has to race the next events.
    const races = typeof this.plan !== "object" && random() < 0.25;
    this.heldUntil = due + (races ? 0 : pause);
    this.attempt = { ...chosen, released: milliseconds !== undefined };
    this.release();
  }

  /** Lets the chosen handler answer. It may not have been asked yet. */
  private release(): void {
    const { attempt } = this;
    if (!attempt || attempt.released) return;
    const { machine, region } = attempt.way;
    const asked = [...this.waiting].filter((one) => one.machine === machine && one.region === region);
    const waiting = asked[Math.floor(this.pace.random() * asked.length)];
    if (!waiting) return;
    attempt.released = true;
    this.waiting.delete(waiting);
    waiting.release();
  }

  private openWays(): { entry: Entry; way: Way }[] {
    return this.regions.entries.flatMap((entry) =>
      this.ways
        .filter(({ machine, region }) => machine.protocol.name === entry.protocol && region === entry.region)
        .map((way) => ({ entry, way })),
    );
  }

  private nextTimer(): number {
    return Math.min(...this.openWays().map(({ entry, way }) => entry.since + (way.milliseconds ?? Infinity)));
  }
}

function waysOf({ machines, timers, code }: Players): Way[] {
  const role = machines[0]?.role;
  return machines.flatMap((machine) => {
    // A region can have several views, one for each way in.
    const ways = new Map<string, Way>();
    for (const { region, moves = [] } of Object.values(machine.views)) {
      for (const { after, failed, handler = "" } of region ? moves : []) {
        if (!region || failed !== undefined) continue;
        if (code && !after && !isOutside(code.of(machine).callback(handler))) continue;
        const milliseconds = after && (timers?.[after.name] ?? after.milliseconds);
        ways.set(`${region.number} ${milliseconds}`, { role, machine, region: region.number, milliseconds });
      }
    }
    return [...ways.values()];
  });
}
