// The types that generated code builds its handlers from.
import type { AbandonedError, AbandonReason } from "../abandonment.js";
import type { FloorRequest } from "../core/effects.js";
import type { Knowledge } from "../knowledge.js";

export type Awaitable<T> = T | PromiseLike<T>;

/** The conversation that a handler is called in. */
export interface Conversation {
  /** The same for every participant, and unique. */
  readonly id: string;
  /** This agent's name. */
  readonly self: string;
  /** Aborts once the conversation is abandoned, with the `AbandonedError` as its reason. */
  readonly signal: AbortSignal;
  /** Abandons the conversation, for everyone. */
  abort(reason?: string): void;
}

/** A message that this agent has received or sent. */
export interface Seen<Name extends string = string, Payload = unknown> {
  readonly message: Name;
  readonly from: string;
  readonly payload: Payload;
}

/** A member of an `into` group, with the last message that it sent in its dialogue. */
export type Member<Last extends Seen | undefined> = { readonly agent: string } & (Last extends Seen
  ? { readonly message: Last["message"]; readonly payload: Last["payload"] }
  : { readonly message: undefined; readonly payload: undefined });

/** A move that a handler would like to make. It happens only if it wins the floor. */
export interface Choice<Move extends string = string> {
  readonly move: Move;
  /** Asks the handler again if another event comes first, even one that leaves the move possible. */
  orReconsider(): Choice<Move>;
}

/** The choice to leave the next event to another agent or to a timer. */
export interface Pass {
  readonly passes: true;
}

export interface Passable {
  readonly pass: () => Pass;
}

/** On a move with picks: the agents that each can draw on. */
export interface Picking<Candidates> {
  readonly candidates: Candidates;
}

export interface Context<Data> {
  /** What `init` returned for this call. */
  readonly data: Data;
  readonly conversation: Conversation;
}

export interface Repeatable {
  /** The same if this call is made again, after a crash or a throw. No other call has it, at any agent. */
  readonly idempotencyKey: string;
}

export interface After<Last extends Seen | undefined> {
  /** The last message that this agent has received or sent. */
  readonly event: Last;
  /** Its payload. */
  readonly last: Last extends Seen ? Last["payload"] : undefined;
}

/** What a handler is given when it is asked for a move. */
export interface Prompt<Data, Last extends Seen | undefined, Send, Names, Groups = unknown>
  extends Context<Data>, After<Last>, Repeatable {
  /** The moves that are possible now. Return what one of them returns. */
  readonly send: Send;
  /** Who the names of the protocol stand for, as far as this agent needs to know. */
  readonly names: Names;
  /** The `into` groups of this call, each empty until its `each` has ended. */
  readonly groups: Groups;
  /** Aborts once the choice can no longer happen; for an interrupt, also once it has. */
  readonly signal: AbortSignal;
  /** Whether the choice has happened. It settles only after the handler has returned, so never await it there. */
  readonly won: Promise<boolean>;
}

export type Handler<Given, Move extends string> = (
  prompt: Given,
) => Awaitable<Choice<Move> | (Given extends Passable ? Pass : never)>;

/** Runs once for each event that has happened, in order. The next waits for a promise that it returns. */
export type Observer<Data, Detail> = (context: Context<Data> & Repeatable & Detail) => unknown;

export interface Received<Payload> {
  readonly from: string;
  readonly payload: Payload;
  readonly knowledge: Knowledge;
}

export interface Sent<Payload> {
  readonly to: readonly string[];
  readonly payload: Payload;
  readonly knowledge: Knowledge;
}

export interface Picked {
  readonly agents: readonly string[];
}

type Finals<Final extends string> = Final extends `${infer First}|${infer Rest}`
  ? Finals<First> | Finals<Rest>
  : Final extends `(${string}`
    ? never
    : Final;

/** How a call or a conversation has ended, as far as this role can know. */
export interface Ending<Final extends string> {
  /** One final; several that the role cannot tell apart, as `"A|B"`; `"(dropped)"`; or `"(none)"` if the run goes on for ever without it, and `"(none)|A"` if it may. */
  readonly final: Final;
  /** The finals in `final`. */
  readonly finals: readonly Finals<Final>[];
  /** A `service` has ended its part while the run might go on. `finals` are all that the run might yet reach. */
  readonly early?: true;
}

export interface Outcome<Final extends string, Data> extends Ending<Final> {
  readonly data: Data;
}

export interface Returned<Callee extends string, Final extends string> extends Ending<Final> {
  /** The protocol that was called and the role played in it. */
  readonly call: Callee;
}

/** `late` is a missed deadline. The others would have abandoned a conversation that had none. */
export type DropReason = "late" | AbandonReason;

/** Without `init` the data is the input, so `init` is required unless the input will do as data. */
export type NeedsInit<Input, Data> = Input[] extends Data[] ? unknown : { readonly init: NonNullable<unknown> };

/** How a call has ended that lay in a region, when that was interrupted. */
export interface Interrupted {
  readonly interrupted: true;
  readonly final?: undefined;
  readonly finals: readonly never[];
  readonly early?: never;
  readonly error: undefined;
}

/** What every role's handlers may have. `Otherwise` is `Interrupted` for a call that can be. */
export interface Hooks<Input, Data, Before extends Seen | undefined, Final extends string, Otherwise = never> {
  /** Makes the data of one call from its input: what `start` or `serve` was given, or the caller's data. Without it, the data is the input. */
  readonly init?: (
    input: Input,
    context: After<Before> & Repeatable & { readonly conversation: Conversation },
  ) => Awaitable<Data>;
  /** Tells a hub that a member of its `each … within` has been dropped, and a keeper which agent has failed. */
  readonly dropped?: Observer<NoInfer<Data>, { readonly agent: string; readonly reason: DropReason }>;
  /** Runs once when the call has ended, however it has. */
  readonly end?: Observer<
    NoInfer<Data>,
    { readonly input: NoInfer<Input> } & (
      | (Ending<Final> & { readonly error: undefined; readonly interrupted?: never })
      | {
          readonly final: undefined;
          readonly finals: readonly never[];
          readonly early?: never;
          readonly interrupted?: never;
          readonly error: AbandonedError;
        }
      | Otherwise
    )
  >;
  /** Chooses who sends next, when this agent holds the floor and several ask for it. By default the first: it has waited longest. */
  readonly grant?: (
    context: Context<NoInfer<Data>> & { readonly requests: readonly FloorRequest[] },
  ) => string | undefined;
}
