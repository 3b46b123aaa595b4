// Kills one agent of a conversation, at a point where a region is there to handle that.
import type { Machine } from "../../machine/machine.js";
import { viewOf } from "../../machine/step.js";
import type { Timer } from "../clock.js";
import { reachedBy, type Trace } from "../core/trace.js";
import { pointsIn, type Interruptions, type Pace, type Players } from "./interruptions.js";
import type { OpenRegions } from "./open-regions.js";

export interface Victims {
  /** Whether the agent may be the one. */
  includes(agent: string): boolean;
  kill(agent: string): void;
  /** How many events are to happen first while one of them could be killed. By default it is drawn. */
  readonly after?: number | undefined;
}

export class FailurePlan {
  /** How many have happened while an agent could be killed. */
  events = 0;
  private victim: string | undefined;
  /** After how many of them one is to be. */
  private readonly point: number;
  /** The messages whose arrival can end a region. Undefined stands for a notice. */
  private readonly endings: ReadonlySet<string | undefined>;
  /** By keeper, how many of those are on their way to it. */
  private readonly inFlight = new Map<string, number>();
  private timer: Timer | undefined;

  constructor(
    players: readonly Players[],
    private readonly regions: OpenRegions,
    private readonly interruptions: Interruptions,
    private readonly pace: Pace,
    private readonly victims: Victims,
  ) {
    this.point = victims.after ?? pointsIn(players, pace.random, pace.lengths?.guarded)();
    this.endings = new Set(players.flatMap(({ machines }) => machines).flatMap(endingsOf));
  }

  /** Nobody has been killed yet, and an open region would handle that, or one to which the run is known to come. */
  get isPending(): boolean {
    const { regions, victims } = this;
    if (this.victim !== undefined) return false;
    if ((this.pace.lengths?.guarded ?? 0) > this.events) return true;
    return regions.entries.some(({ guarded }) => guarded.some((one) => victims.includes(one)));
  }

  /** `regions` must have followed it first. */
  follow(trace: Trace): void {
    if (this.victim !== undefined) return;
    if (trace.type === "sent" && !trace.proposed) {
      const { sends } = trace.event;
      for (const agent of reachedBy(trace.event))
        this.count(agent, sends.find(({ to }) => to.includes(agent))?.message, 1);
    } else if (trace.type === "received") this.count(trace.agent, trace.message, -1);
    else if (trace.type === "notice") this.count(trace.agent, undefined, -1);
    if (this.candidates().length === 0) return;
    if (trace.type === "sent") this.events++;
    if (this.events < this.point || this.timer) return;
    const { clock, random } = this.pace;
    const isPlaced = this.victims.after !== undefined;
    // Never within a step. The latest datagrams may not have left by then, be on their way, or have been answered.
    const delay = isPlaced ? 0 : ([0, 0.5][Math.floor(3 * random())] ?? 10 * random());
    // Otherwise the next event may be sent first, and be lost or end the region.
    if (isPlaced || random() < 0.5) this.interruptions.hold(delay + 1);
    this.timer = clock.after(delay, () => this.strike());
  }

  stop(): void {
    this.timer?.cancel();
  }

  private count(agent: string, message: string | undefined, change: number): void {
    if (this.endings.has(message)) this.inFlight.set(agent, Math.max(0, (this.inFlight.get(agent) ?? 0) + change));
  }

  private candidates(): string[] {
    return this.regions.entries.flatMap(({ guarded, members }) =>
      guarded.filter((agent) => members.has(agent) && this.victims.includes(agent)),
    );
  }

  private strike(): void {
    this.timer = undefined;
    // An agent that has answered the keeper's stop is counted on by the interrupt, whatever becomes of it.
    if (this.interruptions.isUnderWay || this.regions.entries.some(({ keeper }) => this.inFlight.get(keeper))) return;
    const candidates = this.candidates();
    this.victim = candidates[Math.floor(this.pace.random() * candidates.length)];
    if (this.victim !== undefined) this.victims.kill(this.victim);
  }
}

/** A region can also end when a call returns or dialogues join. */
function endingsOf(machine: Machine): (string | undefined)[] {
  const receives = Object.values(machine.views).flatMap((view) => Object.values(view.receives ?? {}));
  return receives.flatMap(({ message, push, to }) => {
    const view = push ? undefined : viewOf(machine, to);
    return !view || view.leaves || view.ending !== undefined || view.end ? [message?.name] : [];
  });
}
