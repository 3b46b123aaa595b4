// All that random players do to the regions of one conversation.
import type { Trace } from "../core/trace.js";
import { FailurePlan, type Victims } from "./failure-plan.js";
import { Interruptions, type InterruptPlan, type Lengths, type Pace, type Players } from "./interruptions.js";
import { OpenRegions } from "./open-regions.js";

export class Disruptions {
  readonly interruptions: Interruptions;
  private readonly regions: OpenRegions;
  private readonly failure: FailurePlan | undefined;
  /** An interrupt would mostly end the region before the failure's point. One that a test has placed stays there. */
  private readonly failureGoesFirst: boolean;

  /** Without `victims`, nobody fails. */
  constructor(players: readonly Players[], pace: Pace, interrupts?: InterruptPlan, victims?: Victims) {
    this.regions = new OpenRegions(pace.clock);
    this.interruptions = new Interruptions(players, this.regions, pace, interrupts);
    this.failureGoesFirst = typeof interrupts !== "object";
    this.failure = victims && new FailurePlan(players, this.regions, this.interruptions, pace, victims);
  }

  /** So far. */
  get lengths(): Lengths {
    return { inRegions: this.interruptions.events, guarded: this.failure?.events ?? 0 };
  }

  /** It must be given the traces of all agents, as they happen. */
  follow(trace: Trace): void {
    this.regions.follow(trace);
    this.interruptions.follow(trace, this.failureGoesFirst && this.failure?.isPending === true);
    this.failure?.follow(trace);
  }

  stop(): void {
    this.interruptions.stop();
    this.failure?.stop();
  }
}
