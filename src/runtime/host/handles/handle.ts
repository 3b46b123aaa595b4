// A handle, as programs see it: one conversation, watched and played from outside its handlers.
import type { AbandonedError } from "../../abandonment.js";
import type { Outcome, Picking, Seen } from "../handlers.js";
import type { Shape } from "../role.js";

// Code from before handles has none of `moves`, `picks` and `event` in its shapes, and gets loose types.
type Moves<S> = S extends { readonly moves: infer Given } ? Given : Record<string, unknown[]>;
type MoveName<S> = keyof Moves<S> & string;
type EventOf<S> = S extends { readonly event: infer Event } ? Event : Seen;
type Candidates<S, Move> = S extends { readonly picks: infer Picks }
  ? Move extends keyof Picks
    ? Picking<{ readonly [Name in Picks[Move] & string]: readonly string[] }>
    : unknown
  : unknown;

type Send<S> = {
  readonly [Move in keyof Moves<S>]: ((...values: Extract<Moves<S>[Move], unknown[]>) => Promise<void>) &
    Candidates<S, Move>;
};

/** The choices that the role has left to `outside`. */
export interface Choices<S> {
  /** The names of the moves that are open now. */
  readonly moves: readonly MoveName<S>[];
  /** Each resolves once its event has happened. If it rejects, nothing was sent. */
  readonly send: Send<S>;
}

export interface OpenChoice<Move> {
  /** The name of the handler that is `outside`. */
  readonly handler: string;
  /** In a dialogue or a parallel call that this agent leads, the other agents of it. */
  readonly members: readonly string[];
  readonly moves: readonly Move[];
  /** Its moves are the interrupts of a region. */
  readonly interrupts?: true;
}

/** A conversation at one moment. It never changes. */
export type Snapshot<S extends Shape = Shape> = {
  readonly moves: readonly MoveName<S>[];
  readonly choices: readonly OpenChoice<MoveName<S>>[];
  /** The last message received or sent. Of one from before `attach`, only if a handler could be shown it. */
  readonly event: EventOf<S> | undefined;
} & (
  | { readonly status: "open"; readonly final: undefined; readonly error: undefined }
  | { readonly status: "ended"; readonly final: S["final"]; readonly error: undefined }
  | { readonly status: "abandoned"; readonly final: undefined; readonly error: AbandonedError }
);

export interface Handle<S extends Shape = Shape, Data = unknown> extends Choices<S> {
  readonly id: string;
  /** The messages received and sent since the handle was made. A loop begins with the first that no loop has read. */
  readonly events: AsyncIterable<EventOf<S>>;
  /** What `start` would give. It need not be awaited. */
  readonly outcome: Promise<Outcome<S["final"], Data>>;
  /** A hub's choices in its dialogue with one member. */
  readonly dialogue: (member: string) => Choices<S>;
  /** The choice of one handler, where a region and a state inside it have moves of the same name. */
  readonly choice: (handler: string, member?: string) => Choices<S>;
  /** The same object until something changes. */
  readonly snapshot: () => Snapshot<S>;
  /** Calls the listener after the snapshot has changed, until the result is called. */
  readonly subscribe: (listener: () => void) => () => void;
  /** Abandons the conversation, for everyone. */
  readonly abort: (reason?: string) => void;
}
