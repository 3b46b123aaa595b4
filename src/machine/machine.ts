// An agent-centred machine: what one role of one protocol sees and does. Plain data, written out by the generator.
import type { PayloadType } from "./payload-type.js";

export interface Protocol {
  /** Unique among the protocols that can call one another. */
  readonly name: string;
  /** Of this protocol and all that it can call. Only a protocol that can be started has one. */
  readonly fingerprint?: string;
  readonly roles: readonly Role[];
  /** As the fingerprint, but without durations and payloads. Code of the first release has neither this nor `messages`. */
  readonly outline?: string;
  /** All that can be sent in a conversation, by the protocol that sends it. */
  readonly messages?: Readonly<Record<string, readonly Message[]>>;
  /** It can be started, and it or a protocol that it can call has a region. */
  readonly regions?: boolean;
}

export interface Role {
  readonly name: string;
  /** The least size of a group. One agent has none. */
  readonly least?: number;
  readonly service?: boolean;
  /** It has no agents at the start. A move names them, and a later one may name others. */
  readonly late?: boolean;
}

export interface Message {
  readonly name: string;
  readonly payload: PayloadType;
  /** Its sender need not wait for acknowledgements before its next event to the same agents. */
  readonly stream?: boolean;
}

export interface Machine {
  readonly protocol: Protocol;
  readonly role: string;
  /** Where the agent is if it opens the conversation or begins the call, and the slots that it then needs. */
  readonly entry?: { readonly view: string; readonly needs: readonly string[] };
  /** By label, the messages that can be the first of a conversation to reach the agent. */
  readonly joins?: Readonly<Record<string, Receive>>;
  /** Such a message can come from inside a recursion, whose calls the agent then takes for the outermost. */
  readonly joinsDeep?: boolean;
  readonly calls?: Readonly<Record<string, Call>>;
  /** In a protocol that can be started: the sum of its deadlines and of those in its calls, in milliseconds. */
  readonly deadlines?: number;
  /** In a protocol that can be started: the agent can be dropped from an `each … within`. */
  readonly droppable?: boolean;
  readonly views: Readonly<Record<string, View>>;
}

/** The places in the protocol that the agent cannot tell apart. It has at most one of the five kinds of action. */
export interface View {
  /** The timers that start again on arrival. */
  readonly starts?: readonly string[];
  /** Names that stand for this agent itself. */
  readonly self?: readonly string[];
  /** The names that the agent is sure to know, and that its handlers may read. */
  readonly knows?: readonly { readonly name: string; readonly group?: boolean }[];
  /** The regions that are over on arrival, of those that the agent keeps or may interrupt. By number, innermost first. */
  readonly leaves?: readonly number[];
  /** Likewise those that then begin, outermost first. Each is named by the view that holds its interrupts. */
  readonly enters?: readonly string[];
  /** Set in such a view, which the agent is in beside its own. Its moves and receptions are the region's interrupts. */
  readonly region?: Region;
  readonly receives?: Readonly<Record<string, Receive>>;
  /** By label, what can come with the mark of an interrupt. The agent never waits for these alone, so they allow no `pass`. */
  readonly interrupts?: Readonly<Record<string, Receive>>;
  /** The finals, as an ending, that the call may reach with nothing more for the agent to see. */
  readonly ending?: string;
  /** The key in a caller's `returns`, where that is not the ending: it also says how each final is reached. */
  readonly exit?: string;
  /** For a service that waits here: the finals, as an ending, that the call may reach if it is dropped as failed. */
  readonly ifFailed?: string;
  /** Another agent's `each … within` can begin before this agent sees its next event. */
  readonly beforeDeadline?: boolean;
  readonly moves?: readonly Move[];
  readonly enter?: Enter;
  readonly each?: Each;
  readonly parallel?: Parallel;
  /** A dialogue or branch that the agent leads is over: in this `into` group, or with this ending. */
  readonly end?: { readonly outcome?: string };
}

export interface Region {
  readonly number: number;
  /** The agent is its keeper, and not only an interrupter. */
  readonly keeps?: boolean;
  /** If the call begins in it: the roles that can be in the event before. Nobody else in that event is a member. */
  readonly roles?: readonly string[];
  /** The interrupters without whom the run could never leave it. The keeper watches them. */
  readonly awaits?: readonly string[];
}

export interface Receive {
  /** A mark that comes alone has none. */
  readonly from?: string;
  /** Nor has it a message, and nor has a notice that comes alone. */
  readonly message?: Message;
  readonly circle?: Circle;
  /** The slots that the message fills. */
  readonly told?: readonly string[];
  /** The calls that have begun unseen, outermost first. Each is a key of the machine that the one before calls. */
  readonly push?: readonly string[];
  /** A view of the innermost machine. */
  readonly to: string;
}

export interface Call {
  /** `Protocol.Role` */
  readonly callee: string;
  /** The caller's next view, by the callee's `exit`, or else its ending. */
  readonly returns: Readonly<Record<string, string>>;
  /**
   * For a service: the caller's finals, as an ending, if it is dropped as failed. They are listed by the final that
   * the callee then reaches, and under `(none)` if a region around the call handles the failure.
   */
  readonly ifFailed?: Readonly<Record<string, string>>;
  /** As a view's, for the caller's regions around the call. They lead to views of the caller. */
  readonly interrupts?: Readonly<Record<string, Receive>>;
}

export interface Enter {
  readonly call: string;
  /** For those roles of the callee that the agent needs. */
  readonly arguments: Readonly<Record<string, AgentSet>>;
}

export interface Each {
  readonly member: string;
  readonly group: AgentSet;
  readonly within?: Duration;
  readonly dialogue: string;
  readonly intos: readonly string[];
  readonly to: string;
}

export interface Parallel {
  readonly branches: readonly { readonly agents: AgentSet; readonly view: string }[];
  /** The lines of each parallel call that this may be. */
  readonly lines: readonly (readonly Pattern[])[];
  /** The next view, by the lines that may have been taken. */
  readonly to: Readonly<Record<string, string>>;
}

/** One final per branch, or null for any. */
export type Pattern = readonly (string | null)[];

export interface Duration {
  /** What an application overrides it by. */
  readonly name: string;
  readonly milliseconds: number;
}

export interface Move {
  /** Its method on `send`. */
  readonly name: string;
  /** The handler that is asked. A guard or a timer whose move takes no argument has none. */
  readonly handler?: string;
  /** Set if a guard, a timer or a failure chooses the move, so that the handler only fills it in. */
  readonly forced?: boolean;
  readonly sender: string;
  readonly when?: readonly Test[];
  /** The move is enabled if none of these, by index in the view, is. */
  readonly otherwise?: readonly number[];
  readonly after?: Duration & { readonly timer: string };
  /** The move is an interrupt that is made when one of these agents fails. */
  readonly failed?: AgentSet;
  /** None if the event only carries notices. It is then forced, and has no handler. */
  readonly acts: readonly Act[];
  readonly notices?: readonly Notice[];
  /** What the notices that go alone carry. Those that go along with a message are in that send's `tells`. */
  readonly tells?: readonly Tell[];
  /** The acts, by index, that its arguments are for: each message with fields and each pick, in the order written. */
  readonly takes?: readonly number[];
  readonly to: string;
}

/** For all the agents of a name as it stands after the acts, but for the sender. */
export interface Notice {
  readonly to: string;
  readonly label: number;
}

export type Act = Send | Pick | { readonly decides: string };

export interface Send {
  readonly send: Message;
  readonly to: readonly AgentSet[];
  readonly circle?: Circle;
  readonly tells?: readonly Tell[];
}

/** The sender and recipients of a message to a group. Within one call, the same text means the same agents. */
export interface Circle {
  readonly of: string;
  /** One of its names may have been bound anew, so earlier messages were for others. */
  readonly renews?: boolean;
}

/** The slots that a message carries to a recipient that gets it under `label` and plays `role`. */
export interface Tell {
  readonly label: string;
  readonly role: string;
  readonly slots: readonly string[];
}

export interface Pick {
  readonly pick: string;
  /** `new` has none: it names agents for a late role, who must be new to the conversation. */
  readonly from?: AgentSet;
  /** The least size of `some` or of a late group. One agent has none. */
  readonly least?: number;
}

export type AgentSet =
  string | { readonly union: readonly AgentSet[] } | { readonly of: AgentSet; readonly without: AgentSet };

export interface Test {
  readonly left: Amount;
  readonly is: "==" | "!=" | "<" | "<=" | ">" | ">=";
  readonly right: Amount;
}

export type Amount = number | { readonly times: number; readonly count: AgentSet };
