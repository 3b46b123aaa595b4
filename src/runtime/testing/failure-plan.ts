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
  private victim: string | undefined;
  private countdown: number;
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
    this.countdown = victims.after ?? pointsIn(players, pace.random)();
    this.endings = new Set(players.flatMap(({ machines }) => machines).flatMap(endingsOf));
  }

  /** Nobody has been killed yet, and an open region would handle that. */
  get isPending(): boolean {
    const { regions, victims } = this;
    return (
      this.victim === undefined && regions.entries.some(({ guarded }) => guarded.some((one) => victims.includes(one)))
    );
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
    if (trace.type === "sent") this.countdown--;
    if (this.countdown > 0 || this.timer) return;
    const { clock, random } = this.pace;
    // Otherwise the next event may be sent first, and be lost or end the region.
    if (this.victims.after !== undefined || random() < 0.5) this.interruptions.hold(1);
    // Never within a step. Whether the latest datagrams have left by then varies.
    this.timer = clock.after(random() < 0.5 ? 0 : 0.5, () => this.strike());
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
