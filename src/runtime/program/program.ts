// A role's machines as tables. A conversation names views, moves, calls and slots by their numbers here.
import type { AgentSet, Call, Circle, Duration, Machine, Move, Send, View } from "../../machine/machine.js";
import type { PayloadType } from "../../machine/payload-type.js";
import type { Coder } from "../payload/coder.js";
import type { Version } from "../version/version.js";

/** All that one role of a started protocol can come to play. */
export interface Program {
  readonly root: LoadedMachine;
  readonly version: Version;
  readonly machines: readonly LoadedMachine[];
  readonly views: readonly LoadedView[];
  readonly moves: readonly LoadedMove[];
  readonly calls: readonly LoadedCall[];
  readonly messages: readonly LoadedMessage[];
  /** Every handler, observer and hook that the role may have. */
  readonly callbacks: readonly CallbackName[];
  /** By callback, whether the role has it. */
  readonly has: readonly boolean[];
  /** The handlers that are `outside`, if any is. Their prompts wait for an answer, and nothing is called. */
  readonly outside?: ReadonlySet<number> | undefined;
  /** The names of the durations that can be overridden. */
  readonly durations: ReadonlySet<string>;
  /** The conversation can have no third agent, so nobody needs it relayed. */
  readonly pair: boolean;
  readonly service: boolean;
  /** The protocol has late roles. */
  readonly late: boolean;
  /** The protocol, or one that it can call, has a region. */
  readonly regions: boolean;
  /** This agent can be dropped while others wait for the conversation to go on. */
  readonly droppable: boolean;
  /** This agent can be sent a `stream message`. */
  readonly takesStreams: boolean;
}

export type ObserverGroup = "on" | "sent" | "decided" | "picked";

export interface CallbackName {
  readonly machine: Machine;
  readonly group: ObserverGroup | undefined;
  readonly key: string;
}

export type Hook = "init" | "end" | "returned" | "dropped" | "grant";

export interface LoadedMachine {
  readonly source: Machine;
  /** `Protocol.Role` */
  readonly name: string;
  /** Only the slots that the machine uses have a number. */
  readonly slots: ReadonlyMap<string, number>;
  /** An empty entry for each. */
  readonly noNames: readonly undefined[];
  /** The slot of the agent's own role, unless that is a group. */
  readonly own: number | undefined;
  readonly hooks: Readonly<Record<Hook, number>>;
  /** Where an agent is until its first message. */
  readonly joining: LoadedView;
  readonly entry: LoadedView | undefined;
  /** Each `into` group, with no members. */
  readonly emptyGroups: Readonly<Record<string, readonly never[]>>;
}

export interface LoadedView {
  readonly id: number;
  readonly source: View;
  readonly machine: LoadedMachine;
  readonly ending: string | undefined;
  /** The key of the caller's next view. It is set whenever `ending` is. */
  readonly exit: string | undefined;
  /** The agent has something to do here. */
  readonly acts: boolean;
  /** Or something can reach it. */
  readonly waits: boolean;
  readonly offersPass: boolean;
  /** A notice can come alone here. */
  readonly takesNotice: boolean;
  readonly beforeDeadline: boolean;
  /** The timers that start again on arrival. */
  readonly starts: readonly number[];
  /** The slots that stand for this agent itself. */
  readonly self: readonly number[];
  readonly knows: readonly KnownName[];
  /** By the code of the label. */
  readonly receives: ReadonlyMap<number, LoadedReceive> | undefined;
  readonly interrupts: ReadonlyMap<number, LoadedReceive> | undefined;
  readonly crossing: LoadedCrossing | undefined;
  readonly region: LoadedRegion | undefined;
  readonly moves: readonly LoadedMove[];
  /** Undefined if guards or picks make it depend on the names. */
  readonly enabled: Enabled | undefined;
  readonly enter: LoadedEnter | undefined;
  readonly split: LoadedSplit | undefined;
  readonly end: View["end"];
}

/** The agent's own regions that end and begin on arrival at a view. */
export interface LoadedCrossing {
  readonly leaves: readonly number[];
  readonly enters: readonly LoadedView[];
}

export interface LoadedRegion {
  readonly number: number;
  readonly keeps: boolean;
  /** Both are slots. */
  readonly roles: readonly number[];
  readonly awaits: readonly number[];
}

export interface KnownName {
  readonly key: string;
  readonly slot: number;
  readonly group: boolean;
  /** A role is never bound anew, unless it is late. */
  readonly role: boolean;
}

/** The moves that are possible, by number. Those that wait for a failure are not among them. */
export interface Enabled {
  readonly untimed: readonly number[];
  readonly timed: readonly number[];
}

/** A set of agents. Most are one slot, which needs no evaluation. */
export interface LoadedSet {
  readonly source: AgentSet;
  readonly slot: number | undefined;
}

/** One for each protocol that sends the message, since another version may declare it in each. */
export interface LoadedMessage {
  readonly id: number;
  readonly name: string;
  /** Its `messageKey`. */
  readonly key: string;
  readonly payload: PayloadType;
  readonly coder: Coder;
  readonly stream: boolean;
}

export interface LoadedReceive {
  /** A mark that comes alone has none. */
  readonly from: { readonly name: string; readonly slot: number; readonly role: boolean } | undefined;
  readonly mark: { readonly regions: readonly number[]; readonly interrupted: boolean } | undefined;
  /** A notice that comes alone has neither. */
  readonly message: LoadedMessage | undefined;
  readonly observer: number | undefined;
  readonly circle: Circle | undefined;
  readonly told: readonly string[];
  /** The calls that have begun unseen, outermost first. */
  readonly push: readonly LoadedCall[];
  readonly to: LoadedView;
}

export interface LoadedCall {
  readonly id: number;
  readonly source: Call;
  readonly callee: LoadedMachine;
  /** The caller's next view, by the callee's ending. */
  readonly returns: ReadonlyMap<string, LoadedView>;
  readonly interrupts: ReadonlyMap<number, LoadedReceive> | undefined;
}

export interface LoadedEnter {
  readonly call: LoadedCall;
  /** For each slot that the callee needs, its agents as the caller has them, and the caller's slots that this `reads`. */
  readonly needs: readonly { readonly slot: number; readonly set: LoadedSet; readonly reads: readonly number[] }[];
}

export type LoadedSplit =
  | {
      readonly kind: "each";
      readonly member: number;
      readonly group: LoadedSet;
      readonly within: Duration | undefined;
      readonly dialogue: LoadedView;
      readonly intos: readonly { readonly name: string; readonly key: string; readonly slot: number }[];
      readonly to: LoadedView;
    }
  | {
      readonly kind: "parallel";
      readonly branches: readonly { readonly agents: LoadedSet; readonly view: LoadedView }[];
      readonly lines: NonNullable<View["parallel"]>["lines"];
      readonly to: ReadonlyMap<string, LoadedView>;
    };

export interface LoadedMove {
  readonly id: number;
  /** A list of just that number. */
  readonly alone: readonly number[];
  readonly source: Move;
  /** Equal for the same event in different views. */
  readonly key: string;
  readonly handler: number | undefined;
  readonly forced: boolean;
  readonly sender: number;
  readonly after: { readonly timer: number; readonly duration: Duration } | undefined;
  readonly failed: LoadedSet | undefined;
  readonly acts: readonly LoadedAct[];
  readonly picks: boolean;
  /** For those who get notices and no message. Undefined if the move has no notices. */
  readonly noticeLabel: Labels | undefined;
  readonly to: LoadedView;
}

export type LoadedAct =
  | LoadedSend
  | {
      readonly kind: "pick";
      readonly name: string;
      readonly slot: number;
      readonly observer: number;
      /** For `new`, the index of the role. */
      readonly lateRole: number | undefined;
    }
  | { readonly kind: "decision"; readonly observer: number };

export interface LoadedSend {
  readonly kind: "send";
  readonly source: Send;
  readonly message: LoadedMessage;
  readonly observer: number;
  /** The slot of the recipients, if that is all that the event needs of the names. */
  readonly slot: number | undefined;
  readonly label: Labels;
}

/** The label for recipients that are in these terms of a send and get these notices: indices, with commas between. */
export type Labels = (terms: string, notices: string) => Label;

export interface Label {
  readonly code: number;
  readonly tells: NonNullable<Send["tells"]>;
  /** How an event begins that tells nothing. */
  readonly bareHead: Uint8Array;
}

/** The entry for a number that a conversation holds. */
export function at<T>(table: readonly (T | undefined)[], index: number): T {
  const entry = table[index];
  if (entry === undefined) throw new RangeError(`a conversation refers to entry ${index}, which does not exist`);
  return entry;
}
