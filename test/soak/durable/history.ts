// What is written down of a conversation among agents that crash.
import type { AbandonedError } from "../../../src/runtime/abandonment.js";
import type { Trace } from "../../../src/runtime/core/trace.js";
import type { Planned } from "../plan.js";
import { Recruits } from "../recruits.js";
import { Debts } from "../regions/debts.js";
import type { BadDay } from "./plan.js";

/** What a call of user code adds to `data`. An async one adds `begun` before its await. */
export interface Entry {
  readonly kind: "begun" | "on" | "sent" | "decided" | "end";
  readonly key: string;
  readonly name?: string;
  readonly from?: string;
  readonly payload?: unknown;
}

export interface Call {
  readonly agent: string;
  /** Which of the agent's processes has made it. */
  readonly life: number;
  readonly key: string;
  /** The same for a call and its repeats. */
  readonly what: string;
  /** The same only for a call and its repeats. Undefined where that cannot be told. */
  readonly place: string | undefined;
  threw: boolean;
}

export interface Told {
  readonly agent: string;
  readonly time: number;
  readonly result:
    { readonly final: string; readonly early: boolean; readonly entries: readonly Entry[] } | AbandonedError;
}

export interface Damage {
  readonly kind: BadDay;
  readonly agent: string;
  readonly from: number;
  until: number;
}

export class History {
  planned: Planned | undefined;
  startedAt = 0;
  /** The soak has aborted it for its length. */
  cut = false;
  readonly recruits = new Recruits();
  hasWaitedLong = false;
  events = 0;
  /** As they were committed. `commit` numbers the batch among its agent's. */
  readonly traces: { readonly trace: Trace; readonly commit: number; readonly time: number }[] = [];
  readonly debts = new Debts();
  /** The agents whose part has begun, and those of them whose part has not ended. */
  readonly begun = new Set<string>();
  readonly open = new Set<string>();
  readonly ran = new Set<string>();
  readonly shown = new Set<string>();
  readonly calls: Call[] = [];
  readonly told: Told[] = [];
  /** By agent, what `data` held when its last `end` was called. */
  readonly atEnd = new Map<string, readonly Entry[]>();
  /** An agent that had forgotten it has been invited to it anew. */
  isRejoined = false;
  /** That agent has forgotten its commits after `kept`, up to `last`. */
  forgotten: { readonly agent: string; readonly kept: number; readonly last: number } | undefined;
}
