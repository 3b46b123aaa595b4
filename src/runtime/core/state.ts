// One agent's end of one conversation, as plain data. Its parts refer to each other, and to the program, by number.
import type { Agents } from "../../machine/agents.js";
import type { Cause } from "../abandonment.js";
import type { Version } from "../version/version.js";
import type { HeldEvent, Regions } from "./regions/state.js";

/** Stands for no peer, thread, call or message. */
export const NONE = -1;
/** The number of the first thread, and of the scope of the started protocol. */
export const ROOT = 0;
export const EMPTY: readonly never[] = [];

/** What the agent was given for the conversation. Times are in milliseconds. */
export interface Settings {
  readonly self: string;
  readonly silence: number;
  readonly idle: number;
  /** How many streamed events a sender may have in flight to this agent. */
  readonly window: number;
  /** In place of the specification's, by name. */
  readonly durations: Readonly<Record<string, number | undefined>> | undefined;
}

export interface State {
  readonly id: string;
  readonly tag: number;
  readonly settings: Settings;
  readonly opens: boolean;
  /** The fingerprint of the version that opened it, unless that is the program's. Most states save the room for it. */
  openedIn?: string | undefined;

  /** Towards peers. `finishing` waits for acknowledgements and for the floor to be taken. `lingering` only relays. */
  phase: "open" | "finishing" | "lingering" | "over";
  /** Towards the application. `ending` waits for the last tasks, after which the outcome is given. */
  part: "playing" | "ending" | "ended";
  final: string | undefined;
  /** A service has ended its part though the run may go on. */
  early: boolean;
  abandoned: boolean;
  /** The run may be complete for all that this service knows, so it waits for nobody. */
  resting: boolean;
  /** For how many milliseconds a participant with a store may be down. 0 if none is known to have one. */
  patience: number;

  /** The first is the one that brought this agent in, unless it opened the conversation. */
  peers: Peer[];
  /** By name, once there are too many to search. */
  peerIndex: Map<string, number> | undefined;
  /** The opener's cast, by role, if it is small. The identity of any other agent is in `roles`. */
  cast: readonly Agents[] | undefined;
  roles: Map<string, number> | undefined;
  /** Peers with an event that they have not acknowledged. */
  outstanding: number;
  /** The hub, while this agent is in a dialogue with a deadline. */
  deadlineHub: number;
  probes: Probes | undefined;
  /** Oldest first. */
  heldEvents?: readonly HeldEvent[] | undefined;

  threads: (Thread | undefined)[];
  /** The last number given to a scope, a prompt or an observer's task. */
  serial: number;
  /** Draws among guards that hold together. */
  seed: number;

  /** The first task, and those behind it. */
  task: Task | undefined;
  backlog: Backlog | undefined;
  /** By scope, the `init` of each call in which only notices have happened. The root's stays after its end. */
  deferred: Map<number, InitTask> | undefined;
  /** The host has been given the first task. */
  running: boolean;
  /** After an abandonment or a close: how long each task is waited for. */
  grace: number | undefined;

  /** When the part ends if no peer says more. */
  idleAt: number | undefined;
  /** When the running task is given up. */
  overdueAt: number | undefined;
  /** The deadline that the host has been given. */
  wakeAt: number | undefined;
}

/** What this agent keeps of another: above all the two indices, which run on as the floor moves. */
export interface Peer {
  readonly index: number;
  readonly name: string;
  /** They have had to do with each other. Until then the peer is only a member of a dialogue. */
  met: boolean;
  /** The innermost thread in which it plays. */
  thread: number;
  sent: number;
  acknowledged: number;
  received: number;
  /** How many of those received it has been told of. */
  told: number;
  /** The latest event of its thread went to it, and this agent still holds that floor. */
  inAudience: boolean;
  /** It has said that it may want that floor. */
  wants: boolean;
  request: Request | undefined;
  /** `Flag.wants` and `Flag.underDeadline`, as they stand for the next package. */
  flags: number;
  /** How many streamed events it lets this agent have in flight. */
  window: number;
  /** The floor was last here, as far as the peer knows, so this is where it will probe. */
  follows: boolean;
  /** A package has come since the last round of probes. */
  heard: boolean;
  /** Since when it has been gone, in good order or as a member that may be dropped. */
  goneAt: number | undefined;
  /** Why nothing more can be sent. It ends the conversation only if the peer is needed again. */
  broken: Cause | undefined;
  dropped: boolean;
  /** It has said that it can be dropped. */
  droppable: boolean;
  /** This agent has told it the same of itself. */
  warned: boolean;
  /** That of the first event between the two, unless it is the program's. An event in any other names its own. */
  version?: Version | undefined;
  /** The count of `sent` at the last event that brought it only a mark. */
  mark?: number | undefined;
  /** It has told this agent, as a keeper, that its part is over. */
  over?: boolean | undefined;
  /** This agent needs it, and has told a keeper of its failure. */
  reported?: boolean | undefined;
}

/** A request for the floor that stands. */
export interface Request {
  /** How many events of others have come first while the agent was ready. */
  readonly waited: number;
  readonly proposal: StoredEvent | undefined;
}

/** An event that has arrived and is not yet taken. */
export interface StoredEvent {
  readonly peer: number;
  readonly flags: number;
  readonly window: number;
  /** Undefined for the program's. */
  readonly version: Version | undefined;
  readonly body: Uint8Array;
}

export interface Probes {
  /** Rounds of probes since a neighbour last asked after the conversation, or since it began to linger. */
  quiet: number;
  /** The neighbour that last asked, and how many rounds ago. */
  prober: number;
  unprobed: number;
  /** The neighbours that wait to hear that somebody holds the floor. */
  askers: number[];
  /** When this agent last heard so. */
  reassuredAt: number;
}

/**
 * A stack of calls that plays on one floor. A hub has one more for each dialogue or parallel call. A **chooser** is a
 * thread without a floor, in which an agent chooses among its interrupts of one region.
 */
export interface Thread {
  readonly id: number;
  /** The thread that has split, and which of its branches this is. A chooser's is the thread in its region. */
  readonly parent: number;
  readonly branch: number;
  /** The innermost dialogue with a deadline that this thread is, or is in. */
  readonly deadlineThread: number;
  floor: Floor;
  split: Split | undefined;
  top: Frame;
  /** Outermost first. */
  callers: Frame[] | undefined;
  /** Those that have been answered come first, in the order of their answers. */
  prompts: readonly Prompt[];
  /** The timed moves that are not yet due. */
  timers: readonly { readonly move: number; readonly at: number }[];
  /** The last message received or sent, if user code can be shown it. One that was sent stays as bytes until somebody looks. */
  last: Seen | Unread | undefined;
  /** In a dialogue, the last message from another agent. */
  heard: Seen | undefined;
  /** When its last event happened, if the role has timers. */
  seenAt: number;
  /** No event has happened yet, so nobody else knows of the conversation. */
  opening: boolean;
  /** Another agent may drop a member before the next event that this one sees. */
  beforeDeadline: boolean;
  /** How many events of others have come first while this agent was ready. */
  waited: number;
  /** Prompts in a row that an event has overtaken before their handler was called. */
  unasked: number;
  regions?: Regions | undefined;
}

/** The right to send the next event: the initiator's role in the CPS algorithm. Exactly one agent holds each. */
export type Floor = Held | Away;

export interface Held {
  readonly held: true;
  /** The recipients of this agent's latest event. */
  audience: readonly number[];
  /** How many of them have not acknowledged it, and how many ask for the floor. */
  unacknowledged: number;
  requests: number;
  /** Those have been asked to hold nothing back. */
  hurried: boolean;
  /** After a streamed message. */
  window: Window | undefined;
  /** Events in a row that have had no recipient. */
  solo: number;
  pausedUntil: number | undefined;
  /** The `grant` hook has been asked. */
  arbitrating: boolean;
}

export interface Away {
  readonly held: false;
  /** Where the floor was last known to be. Following leads always ends at the holder. */
  readonly lead: number;
  /**
   * `may ask`: the lead sent the latest event, and has not been asked for the floor since.
   * `proposed`: the chosen move has gone to the lead, and happens only if that takes it.
   */
  stage: "may ask" | "proposed" | "waiting";
  /** The lead's window, if its latest event was streamed, and otherwise 1. */
  readonly window: number;
  /** Events of a third agent that have overtaken the word that the proposal was taken. */
  overtaking: StoredEvent[] | undefined;
}

/** The events of a holder that not all of its audience have acknowledged. */
export interface Window {
  readonly size: number;
  /** The latest event was streamed, and nobody has asked for the floor. */
  open: boolean;
  /** Oldest first. */
  readonly inFlight: { missing: number; readonly bytes: number }[];
  bytes: number;
}

/** One open call. */
export interface Frame {
  view: number;
  /** The call at which it waits. */
  call: number;
  /** Under this number the host keeps the call's data. A dialogue's first frame has its hub's. */
  readonly scope: number;
  /** Replaced and never changed, so that a prompt can keep them as they were. */
  names: Slots;
  /** The names at the frame's last rest, if any has come to stand for other agents since. */
  former: Slots | undefined;
  /** When each timer started. One that never has counts from `born`, the last event before the call. */
  starts: (number | undefined)[] | undefined;
  born: number;
  groups: Groups | undefined;
}

/** By slot. Only those that the machine needs are sure to be there, and up to date. */
export type Slots = readonly (Agents | undefined)[];

export type Groups = Readonly<Record<string, readonly GroupMember[]>>;

export interface GroupMember {
  readonly agent: string;
  readonly message: string | undefined;
  readonly payload: unknown;
}

export interface Seen {
  readonly message: string;
  readonly from: string;
  readonly payload: unknown;
}

export interface Unread {
  readonly sent: number;
  readonly bytes: Uint8Array;
}

export interface Split {
  readonly branches: readonly Branch[];
  open: number;
  deadline: number | undefined;
}

export interface Branch {
  readonly members: Agents;
  /** Until it has ended. */
  thread: number;
  outcome: string | undefined;
  heard: Seen | undefined;
}

/** By act: an encoded payload, or the agents of a pick. */
export type Arguments = readonly (Uint8Array | Agents | undefined)[];

/** One question to a handler, and then its answer until that has won or lost. */
export interface Prompt {
  readonly id: number;
  readonly scope: number;
  /** As the current view has them. After the answer, only the chosen one. */
  moves: readonly number[];
  /** The handler has been called. */
  asked: boolean;
  /** What has happened since then. `notices` are events that brought this agent nothing else. */
  since: "nothing" | "notices" | "events";
  /** It has outlived an event, into a view that has another handler. */
  handedOn: boolean;
  given: Arguments | undefined;
  reconsiders: boolean;
  /** By slot, the bound names that the handler has read, with what it was shown. */
  shown: Map<number, Agents | undefined> | undefined;
}

/** User code that is to run, in order. */
export type Task =
  | { readonly kind: "ask"; readonly thread: number; readonly prompt: number }
  | InitTask
  | {
      readonly kind: "observe";
      readonly id: number;
      readonly callback: number;
      readonly scope: number;
      readonly detail: object;
      /** The size of its message, for the observer of one. */
      readonly bytes: number | undefined;
    }
  | {
      readonly kind: "end";
      readonly callback: number;
      readonly scope: number;
      /** Undefined if the call ends as the conversation does. */
      readonly final: string | undefined;
      readonly early: boolean;
      /** An interrupt has ended it, so it has no final. */
      readonly interrupted?: true;
    };

export interface InitTask {
  readonly kind: "init";
  readonly callback: number;
  readonly scope: number;
  readonly caller: number;
  readonly event: Seen | undefined;
}

export interface Backlog {
  tasks: Task[];
  bytes: number;
  /** Acknowledgements are held back, which holds back senders, until `half` or `all` of the limit is free. */
  withholds: "half" | "all" | undefined;
  /** How often one has been given all the same, since the holder was in a hurry. */
  exceptions: number;
}
