// The agent under test when it has a store: counts its steps, crashes it at some, and starts it again.
import { textOf } from "../abandonment.js";
import { concludePart, openAgent } from "../agent/live-agent.js";
import { prepareStore } from "../agent/prepare-store.js";
import type { Clock } from "../clock.js";
import type { Trace } from "../core/trace.js";
import type { Agent, AgentSettings } from "../host/agent.js";
import type { AnyRole } from "../host/role.js";
import { isThenable } from "../host/thenable.js";
import type { Socket } from "../link/socket.js";
import { seeded } from "../random.js";
import { MemoryStore } from "../store/memory.js";
import { isEmptyBatch, type Batch } from "../store/store.js";
import type { Crash } from "./crash-plan.js";
import { Life } from "./life.js";
import { playOn, type Part, type Playing, type Restarter } from "./troupe.js";
import type { Around } from "./watched.js";

export interface CrashingOptions extends Playing {
  readonly settings: AgentSettings;
  readonly seed: number;
  readonly clock: Clock;
  /** The steps at which it crashes. */
  readonly plan: readonly number[];
  downtime(step: number): number;
  /** How many have happened. */
  events(): number;
  socket(): Socket;
  /** The role for one life, with all its code called through `around`. */
  role(around: Around): AnyRole;
  /** Makes time wait for a promise of that code. */
  watch(promise: PromiseLike<unknown>, place: string, life: Life): Promise<unknown>;
}

export class CrashingAgent implements Restarter {
  readonly name: string;
  readonly crashes: Crash[] = [];
  steps = 0;
  private readonly store: MemoryStore;
  private part: Part | undefined;
  private life: Life | undefined;
  private agent: Agent | undefined;
  /** The commit that is under way. */
  private commit: { readonly batch: Batch; readonly traces: readonly Trace[] } | undefined;
  private conversation: string | undefined;
  /** What the role's code has thrown last. */
  private thrown: unknown;
  /** Set while the part of a service is being ended. */
  private onConcluded: (() => void) | undefined;
  private closed = false;

  constructor(private readonly options: CrashingOptions) {
    this.name = options.settings.name;
    this.store = new MemoryStore({ random: seeded(options.seed + 0.75) });
    this.store.fault = (call, moment) => {
      if (call === "commit") this.committing(moment);
      return undefined;
    };
  }

  perform(part: Part): void {
    const end: Part["end"] = (result) => {
      part.end(result);
      this.onConcluded?.();
    };
    this.part = { ...part, end };
    this.start(this.part);
  }

  conclude(): Promise<void> {
    return new Promise((resolve) => {
      this.onConcluded = resolve;
      if (this.agent && this.conversation) concludePart(this.agent, this.conversation);
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.agent?.close();
  }

  private start(part: Part): void {
    if (!this.closed) this.open(part).catch((error: unknown) => part.end({ error }));
  }

  private async open(part: Part): Promise<void> {
    const { options } = this;
    const life = (this.life = new Life(options.socket()));
    const role = options.role((call, place) => this.run(life, call, place));
    const traceBatch = (batch: Batch, traces: readonly Trace[]): void => {
      if (life.isOver) return;
      // An empty batch never reaches the store.
      if (isEmptyBatch(batch)) this.happened(traces);
      else this.commit = { batch, traces };
    };
    const prepared = await prepareStore(this.store, this.name);
    const agent = (this.agent = openAgent(life.socket, options.settings, { traceBatch, reportsAll: true }, prepared));
    const end: Part["end"] = (result) => {
      if (!life.isOver && !this.closed) part.end(result);
    };
    playOn(agent, role, options, { ...part, end }, "the conversation under test");
    if (this.onConcluded && this.conversation) concludePart(agent, this.conversation);
  }

  private run(life: Life, call: () => unknown, place: string): unknown {
    if (life.isOver) return new Promise(() => {});
    const ran = (value: unknown): unknown => {
      if (!life.isOver) this.step(`after ${place} had run, before its commit`);
      return value;
    };
    const threw = (error: unknown): never => {
      if (!life.isOver) this.thrown = error;
      throw error;
    };
    let result: unknown;
    try {
      result = call();
    } catch (error) {
      threw(error);
    }
    if (!isThenable(result)) return ran(result);
    // Nothing can stop a function that has begun, so time waits for it even if its agent has crashed.
    const watched = this.options.watch(result, place, life);
    this.step(`while ${place} was running`);
    return watched.then(ran, threw);
  }

  private committing(moment: "before" | "after"): void {
    if (!this.commit) return;
    const { batch, traces } = this.commit;
    const parked = batch.rows.find(({ summary }) => summary.parked?.reason === "threw")?.summary.parked;
    if (parked && !this.closed) return this.failAsParked(parked.detail);
    if (moment === "after") this.happened(traces);
    // The others only keep track of peers.
    if (batch.rows.length > 0) this.step(`${moment} ${commitOf(traces)}`);
  }

  private happened(traces: readonly Trace[]): void {
    for (const trace of traces) {
      this.conversation = trace.conversation;
      this.part?.trace(trace);
    }
  }

  /** Only an operator could make it go on. The agent stops before it can write to the console. */
  private failAsParked(detail: string): void {
    const { thrown } = this;
    const cause = thrown !== undefined && textOf(thrown).startsWith(detail) ? thrown : detail;
    this.kill();
    const message = `${this.name} has parked the conversation, as no attempt is left: ${detail}`;
    this.part?.end({ error: new Error(message, { cause }) });
  }

  private step(when: string): void {
    const { options, part } = this;
    if (this.closed || !part) return;
    const step = ++this.steps;
    if (!options.plan.includes(step)) return;
    // The run is over by the time that a service is ended, and the grace for its `end` must not run out.
    const downtime = this.onConcluded ? 0 : options.downtime(step);
    this.crashes.push({ step, when, events: options.events(), downtime });
    this.kill();
    options.clock.after(downtime, () => this.start(part));
  }

  private kill(): void {
    this.life?.end();
    this.store.crash();
    this.agent = this.commit = undefined;
  }
}

function commitOf(traces: readonly Trace[]): string {
  const acts = traces.flatMap((trace) => {
    if (trace.type === "received") return `receiving ${trace.message}`;
    if (trace.type !== "sent" && trace.type !== "proposed") return [];
    return trace.event.sends.map(({ message }) => `${trace.type === "sent" ? "sending" : "proposing"} ${message}`);
  });
  return acts.length > 0 ? `the commit of ${[...new Set(acts)].join(" and ")}` : "a commit";
}
