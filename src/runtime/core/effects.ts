// What a step takes in, and what it asks of its host.
import type { Agents } from "../../machine/agents.js";
import type { Circle } from "../../machine/machine.js";
import type { Cause } from "../abandonment.js";
import type { Reader, Writer } from "../bytes.js";
import type { Program } from "../program/program.js";
import type { Version } from "../version/version.js";
import type { Header } from "./packages.js";
import type { Entry } from "./regions/state.js";
import type { Arguments, Groups, Prompt, Seen, State, Task, Thread } from "./state.js";
import type { Tracer } from "./trace.js";

export interface Choice {
  /** The key of its move. */
  readonly key: string;
  readonly given: Arguments;
  readonly reconsiders: boolean;
}

/** An agent that asks the holder for the floor. */
export interface FloorRequest {
  readonly from: string;
  /** How many events of others have come first while it was ready to send. */
  readonly waited: number;
}

export type Answer = Choice | "pass" | "invalid";

export type Input =
  /** The first input. The agent that opens the conversation has its cast, by role, and any other is told of its version. */
  | { readonly type: "begin"; readonly cast: readonly Agents[] | undefined; readonly openedIn?: string }
  /** `version` is the one that the package names. */
  | {
      readonly type: "package";
      readonly peer: number;
      readonly header: Header;
      readonly body: Reader;
      readonly version?: Version | undefined;
    }
  /** An acknowledgement that was owed has found no ride. */
  | { readonly type: "acknowledge"; readonly peer: number }
  /** A handler has answered. If it did so at once, that also ends its task. */
  | { readonly type: "answer"; readonly thread: number; readonly prompt: number; readonly answer: Answer }
  /** A handler has read a bound name. */
  | {
      readonly type: "read";
      readonly thread: number;
      readonly prompt: number;
      readonly slot: number;
      readonly agents: Agents | undefined;
    }
  /** The running task has ended, or is a handler that thinks on. */
  | { readonly type: "returned" }
  | { readonly type: "arbitrated"; readonly thread: number; readonly winner: string | undefined }
  | { readonly type: "deadline" }
  /** The `spared` peers are watched in another way. An agent that `stays` does not stop lingering. */
  | { readonly type: "probe round"; readonly spared?: readonly number[]; readonly stays?: boolean }
  /** A participant may be down for so long. */
  | { readonly type: "patience"; readonly patience: number }
  /** Nobody needs the lingering agent any more. */
  | { readonly type: "unneeded" }
  /** The agent is closing, and waits no longer for its last events to arrive or for the floor to be asked of it. */
  | { readonly type: "stop finishing" }
  /** The state has come from a store, and the code that was running is gone. */
  | { readonly type: "resume" }
  /** A handler has thrown, and is to be called once more. */
  | { readonly type: "ask again"; readonly thread: number; readonly prompt: number }
  /** `forgot`: the peer's store, or this agent's, has lost steps. That matters even if nothing is expected of the peer. */
  | {
      readonly type: "lost";
      readonly peer: number;
      readonly cause: Cause;
      readonly inGoodOrder: boolean;
      readonly forgot?: boolean;
    }
  /** User code has thrown, or has aborted the conversation. */
  | { readonly type: "abort"; readonly cause: Cause }
  /** A service that rests is to end its part now, since its place is needed. */
  | { readonly type: "idle" }
  /** The agent is closing. `complete`: the run is known to be over. */
  | { readonly type: "close"; readonly complete: boolean };

/** None of these may run user code or another step: the host does that once the step has returned. */
export interface Effects {
  /** An empty writer for a package to the peer, which `commit` sends. */
  begin(peer: number): Writer;
  commit(peer: number, quiet: boolean): void;
  /** Asks for the input `acknowledge`: at the end of this instant if `urgent`, and otherwise after a short delay. */
  owe(peer: number, urgent: boolean): void;
  /** The peer has been dropped, and may well be dead. */
  dropped(peer: number): void;

  /** Calls a handler. The host follows with `answer` or `returned`. `again`: it has had this prompt before. */
  ask(thread: Thread, prompt: Prompt, last: Seen | undefined, groups: Groups, again: boolean): void;
  /** Calls an observer or a hook. The host follows with `returned`. */
  call(task: Exclude<Task, { kind: "ask" }>): void;
  /** The choice of a handler that was asked has happened, or never will. */
  decide(prompt: number, won: boolean): void;
  /** The running task is no longer waited for. */
  giveUp(): void;
  /** Calls the `grant` hook, ahead of any task. The host follows with `arbitrated`. */
  arbitrate(thread: number, callback: number, scope: number, requests: readonly FloorRequest[]): void;

  /** Replaces the time at which the input `deadline` is due. */
  wakeAt(time: number | undefined): void;
  /** The outcome will be this error. */
  abandoned(cause: Cause): void;
  /** The outcome is due. */
  ended(): void;
  /** The phase has become `lingering` or `over`. */
  retired(): void;

  /** Only where a message has an observer, which is told the depth of knowledge. */
  readonly rounds: RoundCounter | undefined;
  readonly trace: Tracer | undefined;
  readonly watcher?: MessageWatcher | undefined;
}

export interface MessageWatcher {
  /** This agent has received or sent a message, with a payload of so many bytes. */
  message(event: Seen, bytes: number): void;
}

/** Hears, for each thread, which messages are rounds of which circle, and when everyone is known to have them. */
export interface RoundCounter {
  /** Everyone has taken all but the last `inFlight` events. */
  completed(thread: number, inFlight: number): void;
  /** An event happens. Its sender sends no more than `window` before everyone has taken it. */
  event(thread: number, sender: string, window: number): void;
  /** A message of that event, in the call at this depth. Its circle is the two agents if it has none. */
  message(thread: number, depth: number, circle: Circle | undefined, peer: string, observed: boolean): void;
  /** The calls from this depth inwards are over. */
  left(thread: number, depth: number): void;
  /** The thread will hear no more. */
  closed(thread: number): void;
}

/** A step under way. Nothing of it outlasts the step. */
export interface StepContext {
  readonly program: Program;
  readonly state: State;
  readonly now: number;
  readonly effects: Effects;
  /** The threads whose floor must be looked at again: the first, and any others. */
  woken: Thread | undefined;
  alsoWoken: Thread[] | undefined;
  /** The earliest deadline that has been set, or `Infinity` if deadlines have only been cleared. */
  retimed: number | undefined;
  /** A mistake of a handler's, for which the conversation is abandoned before the step ends. */
  mistake: Error | undefined;
  /** The entries of this agent's that have just ended, innermost first, until their marks are sent. */
  left?: LeftRegion[] | undefined;
}

export interface LeftRegion {
  readonly entry: Entry;
  /** Of its call. */
  readonly scope: number;
  /** What its mark names. One in a call that an interrupt has ended gets none. */
  readonly region: { readonly protocol: string; readonly number: number } | undefined;
}

/** What timers count from. A role without any keeps 0, which V8 stores in a third of the room. */
export function timeOfEvent({ program, now }: StepContext): number {
  return program.durations.size > 0 ? now : 0;
}

/** Has the floor look again at what the thread intends. */
export function wake(cx: StepContext, thread: Thread): void {
  if (!cx.woken) cx.woken = thread;
  else if (cx.woken !== thread) (cx.alsoWoken ??= []).push(thread);
}

/** Notes that a deadline has been set or, without a time, cleared. */
export function retime(cx: StepContext, time = Infinity): void {
  cx.retimed = Math.min(time, cx.retimed ?? time);
}
