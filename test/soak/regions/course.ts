// What the traces of a conversation with regions add up to: its events, its entries and marks, and who relies on whom.
import { reachedBy, type Trace } from "../../../src/runtime/core/trace.js";
import { recorder, type Happening } from "../../../src/runtime/testing/recorder.js";
import type { LoggedEvent } from "../../reference/follow.js";

export interface Timed {
  readonly trace: Trace;
  readonly time: number;
}

export interface Event extends LoggedEvent {
  readonly sends: readonly { readonly message: string; readonly to: readonly string[]; readonly payload: unknown }[];
}

export interface Stay {
  readonly keeper: string;
  readonly guarded: readonly string[];
  readonly members: Set<string>;
  /** The index of the trace that began it. */
  readonly since: number;
}

/** An agent's latest event in one of its threads. It is with its sender, or else with its recipients. */
export interface Latest {
  readonly agent: string;
  readonly others: readonly string[];
  readonly index: number;
}

const MOVING: readonly Trace["type"][] = ["sent", "received", "notice", "mark", "joined", "interrupting"];

export class Course {
  readonly events: Event[] = [];
  /** By keeper and entry, those that the run has not left. An abandonment leaves none. */
  readonly open = new Map<string, Stay>();
  readonly marks: Record<string, boolean[]> = {};
  /** Those that a keeper has found to have failed, and those that a hub has dropped. */
  readonly failed = new Set<string>();
  readonly dropped = new Set<string>();
  /** By agent and thread. */
  readonly latest = new Map<string, Latest>();
  readonly involved = new Set<string>();
  /** What has crossed an interrupt. */
  readonly problems: string[] = [];
  /** Each is on its way to one agent. */
  private readonly inFlight: { from: string; to: string; index: number }[] = [];
  private readonly movedAt = new Map<string, number>();
  /** By failed agent, those that may still take its events, since they have yet to see the mark. */
  private readonly unmarked = new Map<string, Set<string>>();
  private index = 0;

  constructor(
    traces: readonly Timed[],
    /** Whether an agent can be in dialogues outside a region while it is a member. */
    private readonly concurrent: boolean,
  ) {
    const record = recorder((happening) => this.happen(happening));
    for (const { trace, time } of traces) {
      record(trace);
      this.take(trace, time);
      this.index++;
    }
  }

  isUnderWayFrom(agent: string): boolean {
    return this.inFlight.some(({ from }) => from === agent);
  }

  private happen(happening: Happening): void {
    if (happening.type !== "sent") return;
    const { agent: from, event, interrupts = false } = happening;
    const { move, sends, picks, notices } = event;
    const reached = reachedBy(event);
    // Until it hears of its drop, a member can go on in private.
    if (this.dropped.has(from) && reached.length === 0) return;
    for (const to of reached) this.inFlight.push({ from, to, index: this.index });
    this.events.push({
      from,
      sends,
      decides: move.acts.flatMap((act) => ("decides" in act ? act.decides : [])),
      picks: Object.fromEntries(picks),
      notices: Object.fromEntries(notices),
      interrupt: interrupts,
    });
  }

  private take(trace: Trace, time: number): void {
    const { agent } = trace;
    const stay = "entry" in trace ? `${agent} ${trace.entry}` : "";
    if (MOVING.includes(trace.type)) this.movedAt.set(agent, time);
    switch (trace.type) {
      case "sent":
      case "proposed":
        // An interrupt is proposed without the floor, so it changes nothing until it wins.
        if (trace.type === "sent" || trace.region === undefined) this.involve(trace, reachedBy(trace.event));
        return;
      case "received":
      case "notice":
        return this.receive(trace, trace.from);
      case "mark":
        (this.marks[agent] ??= []).push(trace.interrupted);
        for (const agents of this.unmarked.values()) agents.delete(agent);
        return this.involve(trace, []);
      case "joined":
        return this.involve(trace, []);
      case "entered":
        return void this.open.set(stay, { ...trace, keeper: agent, members: new Set(), since: this.index });
      case "member":
        return void this.open.get(stay)!.members.add(trace.member);
      case "left":
        if (this.movedAt.get(agent) === time) this.open.delete(stay);
        return;
      case "interrupting":
        this.involve(trace, []);
        return this.interrupt(this.open.get(stay)!);
      case "failed":
        return void this.failed.add(trace.member);
      case "dropped":
        for (const [key, { agent: hub, others }] of this.latest)
          if (hub === agent && others.includes(trace.member)) this.latest.delete(key);
        return void this.dropped.add(trace.member);
      case "split":
        return this.involve(trace, []);
    }
  }

  private involve({ agent, thread, type }: Trace, others: readonly string[]): void {
    const place = `${agent} ${thread.path.map((branch) => `${branch}.`).join("")}`;
    for (const key of this.latest.keys()) if (key.startsWith(place)) this.latest.delete(key);
    this.latest.set(place, { agent, others, index: this.index });
    if (type !== "mark") this.involved.add(agent);
  }

  private receive(trace: Trace, from: string): void {
    const { agent } = trace;
    const at = this.inFlight.findIndex((one) => one.from === from && one.to === agent);
    if (at >= 0) this.inFlight.splice(at, 1);
    if (!this.concurrent && this.unmarked.get(from)?.has(agent) === false)
      this.problems.push(`after the interrupt: ${agent} has taken an event of ${from}, which had failed`);
    this.involve(trace, [from]);
  }

  private interrupt({ keeper, members, since }: Stay): void {
    const isInside = (agent: string) =>
      (agent === keeper || members.has(agent) || !this.concurrent) &&
      !this.failed.has(agent) &&
      !this.dropped.has(agent);
    for (const { from, to, index } of this.inFlight)
      if (index > since && isInside(from) && isInside(to))
        this.problems.push(`overtaken: ${keeper} has interrupted while an event of ${from} was on its way to ${to}`);
    for (const agent of this.failed) if (!this.unmarked.has(agent)) this.unmarked.set(agent, new Set(members));
  }
}
