// The joint specification: a recursive state machine, with names resolved and shorthand gone.
import type { Source, Span } from "../diagnostics/source.js";
import type * as tree from "../syntax/tree.js";
import type { Field } from "./types.js";

export type * from "./types.js";

export type AgentSet = tree.AgentSet;
export type Pick = tree.Pick;
export type Test = tree.Test;

export interface Joint {
  readonly source: Source;
  /** The protocols that the file declares, in order. */
  readonly own: readonly Protocol[];
  /**
   * Those, then the imported protocols that they can call. A callee can have other notices for each protocol that
   * covers it. It is then here once for each, and these **variants** share one declaration.
   */
  readonly protocols: readonly Protocol[];
}

export interface Protocol {
  readonly name: string;
  readonly declaration: tree.Protocol;
  /** False for a `subprotocol`, and for a variant that is only called. */
  readonly startable: boolean;
  readonly roles: readonly Role[];
  readonly entry: Arrow;
  /** Every node, those of dialogues too, each at its `index`. */
  readonly nodes: readonly Node[];
  readonly finals: readonly FinalNode[];
  /** The named states at every depth, in the order written. */
  readonly states: readonly State[];
  /** For each region, the node whose transitions are its interrupts. Every node in the region leads there. */
  readonly interrupts: ReadonlyMap<Region, ChoiceNode>;
}

export interface Role {
  readonly name: string;
  readonly declaration: tree.Role;
  readonly service: boolean;
  /** Its name is a bound name, which only `new` binds. Its agents keep the role when the name passes to others. */
  readonly late: boolean;
  /** The least size of a group; undefined for one agent. */
  readonly size: number | undefined;
}

export interface Message {
  readonly name: string;
  readonly declaration: tree.Message;
  /** The protocol that declares it, unless the file does. */
  readonly scope: string | undefined;
  /** Its sender may go on to the same recipients before they have acknowledged it. */
  readonly stream: boolean;
  readonly fields: readonly Field[];
}

export interface State {
  readonly name: string;
  readonly declaration: tree.State;
  readonly parent: State | undefined;
  readonly among: AgentSet | undefined;
}

/** A state with interrupts. */
export interface Region {
  readonly state: State;
  readonly parent: Region | undefined;
  /** The name after `with`, or else the only interrupter. */
  readonly keeper: tree.Word;
  /** From 1 in each protocol. It depends on no duration, on no state's name and on no order of declaration. */
  readonly number: number;
}

/** A way into a node. */
export interface Arrow {
  readonly to: Node;
  /** The timers of the states that it enters, which start again. */
  readonly starts: readonly Timer[];
  /** The outermost region that holds both of its ends, and that it leaves and enters afresh all the same. */
  readonly renews?: Region | undefined;
}

/** One `after` as written, shared by the nodes that inherit its transition. */
export interface Timer {
  readonly milliseconds: number;
  readonly span: Span;
  /** The state in which it is written; in a dialogue, the state of the `each`. */
  readonly state: State;
  readonly event: Event;
}

interface Place {
  readonly protocol: Protocol;
  readonly index: number;
  /** What a finding about the node points at: the state's name, or the next event of an unnamed node. */
  readonly span: Span;
  /** The innermost named state around the node, whose `among` and whose ancestors' apply. */
  readonly state: State | undefined;
  /** The innermost region around the node, in this protocol. */
  readonly region: Region | undefined;
  /** Whether the node is `state` itself, rather than a step of `then` or a part of a dialogue. */
  readonly named: boolean;
  /** The `each` or parallel call, in this protocol, that the node is a part of. */
  readonly owner: EachNode | ParallelNode | undefined;
  /** The roles that are not late, and the names that every path here has bound. A name that is a group on any path is a group. */
  readonly names: ReadonlyMap<string, "one" | "group">;
}

export type Node = ChoiceNode | CallNode | EachNode | ParallelNode | EndNode | FinalNode;

export interface ChoiceNode extends Place {
  readonly kind: "choice";
  /** Its own, then those that it inherits and does not override, nearest first. */
  readonly transitions: readonly Transition[];
  /** Its transitions are the interrupts of its `region`. No run rests here, and no transition leads here. */
  readonly interrupts?: boolean;
}

export interface CallNode extends Place {
  readonly kind: "call";
  readonly invoke: tree.Invoke;
  readonly callee: Protocol;
  /** By the name of the callee's final. One that has no continuation is missing. */
  readonly exits: ReadonlyMap<string, Arrow>;
}

export interface EachNode extends Place {
  readonly kind: "each";
  readonly declaration: tree.Each;
  readonly member: string;
  readonly group: AgentSet;
  readonly hub: string;
  readonly within: number | undefined;
  /** Leads to a choice node or to a call node, and from there to end nodes. */
  readonly dialogue: Arrow;
  readonly intos: readonly string[];
  readonly next: Arrow;
}

export interface ParallelNode extends Place {
  readonly kind: "parallel";
  readonly declaration: tree.Call;
  readonly hub: string;
  /** Each leads to an end node of its own for every final of its callee. */
  readonly branches: readonly CallNode[];
  /** The first that matches is taken. A pattern has one entry per branch: a final, or undefined for any. */
  readonly lines: readonly { readonly pattern: readonly (string | undefined)[]; readonly arrow: Arrow }[];
}

/** Where one dialogue, or one branch of a parallel call, is over. */
export interface EndNode extends Place {
  readonly kind: "end";
  readonly owner: EachNode | ParallelNode;
  /** The index of the branch; 0 in an `each`. */
  readonly branch: number;
  /** The `into` group, if any, or the final that the branch reached. An owner has one end per branch and outcome. */
  readonly outcome: string | undefined;
}

export interface FinalNode extends Place {
  readonly kind: "final";
  readonly name: string;
  readonly declaration: tree.Final;
}

/** One event out of one node. */
export interface Transition extends Arrow {
  readonly from: ChoiceNode;
  readonly declaration: tree.Transition | tree.Branch | undefined;
  /** Only the first event of a written transition has one. */
  readonly trigger: Trigger | undefined;
  readonly event: Event;
  /** The states that hold both the state that the written transition leaves and its target. */
  readonly staysIn: readonly State[];
  /** In the order of their recipients' names. A parent's transition can carry different ones in each child. */
  readonly notices: readonly Notice[];
}

/** A label that the compiler adds to an event. It goes along with a message to those who get one, and alone to others. */
export interface Notice {
  /** A role, or a bound name as it stands after the event. The sender is left out. */
  readonly to: string;
  /** From 1, for each recipient of a protocol. */
  readonly label: number;
  /** The finding that it mends. Where notices cannot mend them all, the search stops early and leaves some without. */
  readonly because: "blind" | "race" | "hidden-choice" | "left-waiting" | "ambiguous-call" | undefined;
}

export type Trigger =
  | { readonly kind: "after"; readonly timer: Timer }
  | { readonly kind: "when"; readonly tests: readonly Test[]; readonly span: Span }
  | { readonly kind: "otherwise"; readonly span: Span }
  | { readonly kind: "failed"; readonly agents: AgentSet; readonly span: Span };

/** One object per event as written. One with no acts is not written: it carries notices next to a call or an `each`. */
export interface Event {
  readonly span: Span;
  readonly sender: tree.Word;
  /** The set of `any sender in …`. */
  readonly anyOf: AgentSet | undefined;
  readonly acts: readonly Act[];
}

/** A send to a pick is two acts: the pick, then a send to its name. */
export type Act =
  | { readonly kind: "send"; readonly span: Span; readonly message: Message; readonly to: AgentSet }
  | { readonly kind: "pick"; readonly span: Span; readonly pick: Pick; readonly addressed: boolean }
  | { readonly kind: "decides"; readonly span: Span; readonly word: string };
