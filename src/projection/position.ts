// The graph that the projection works on: where one arbitrary agent can be, and what it sees of each way on.
import type { Act, Arrow, Node, Protocol, Region, Role, Timer, Transition } from "../joint/model.js";
import { IN_LAST_EVENT } from "../machine/ending.js";
import type { Fork, Seat } from "../reachability/seats.js";

/** One role of one protocol, whoever calls it and however deep. */
export interface Module {
  /** `Protocol.Role`, with the protocol's unique name. */
  readonly name: string;
  readonly protocol: Protocol;
  readonly protocolName: string;
  readonly role: Role;
  /** The entry comes first. */
  readonly positions: Position[];
  readonly callers: Position[];
  readonly finals: Position[];
}

export interface Position {
  readonly id: number;
  readonly module: Module;
  readonly node: Node;
  readonly seat: Seat;
  /** The agent has missed a deadline or has failed, and takes no further part. */
  readonly dropped: boolean;
  /** Of how many of the node's regions, outermost first, the agent is a member. At an entry it can be `ALL_OR_NONE`. */
  readonly joined: number;
  /**
   * Set for a member whose part in the call at this node is over, and that has only the regions around it to hear of:
   * while the call is still `open`, or once it has returned by this arrow and the mark has yet to come.
   */
  readonly pending: Arrow | "open" | undefined;
  /** At a final that the agent can reach both ways, next to a caller's region: whether it was in the last event. */
  readonly inLast: boolean | undefined;
  /** The agent is the hub, and dialogues or parallel calls begin or end here. */
  readonly leads: boolean;
  steps: Step[];
  sources: Step[];
  /** At a call of which the agent is an argument. */
  callee: Module | undefined;
  /** What the agent may have had to do with the event before: a union of `Heard` bits. */
  heard: number;
  /** The agent has something to do before anyone else's event. */
  acts: boolean;
  /** Something can still involve the agent before this call returns. */
  involves: boolean;
  /** The agent can see a mark before this call returns. */
  marked: boolean;
  /** The module's entry leads here with nothing for the agent to see. */
  early: boolean;
  /** The run can get to an endless state with nothing for the agent to see. */
  endless: boolean;
  /** The timers that the agent may act on before they start again. */
  timers: Set<Timer> | undefined;
  /** The finals that can follow if `interrupt when failed` drops the agent here or in the call here, or has dropped it. */
  ifFailed: Set<string> | undefined;
}

/** The call begins in a region, and whether the agent is a member depends on the caller. */
export const ALL_OR_NONE = -1;

export const Heard = {
  nothing: 1,
  message: 2,
  ownEvent: 4,
  opening: 8,
  join: 16,
  /** A dialogue has begun, and its hub did not send the event before. */
  unled: 32,
} as const;

/** What the agent can have had to do with the events of the current call. */
export const Part = {
  /** It was in none of them. */
  none: 1,
  /** It was in one, but not in the last, or dialogues have begun or joined since. */
  earlier: 2,
  last: 4,
} as const;

/**
 * `sends`, `receives` and `silent` are events. `return` passes a call that the agent is in, and `skip` a call or
 * dialogues that it is not, or no longer, in. `dialogue` goes into a dialogue or branch, and `join` takes the hub past all.
 * `open` leads from a call in a region to where its interrupts find an agent that has seen into the call.
 */
export type StepKind = "sends" | "receives" | "silent" | "return" | "skip" | "dialogue" | "join" | "open";

export interface Step {
  readonly kind: StepKind;
  readonly from: Position;
  readonly to: Position;
  readonly arrow: Arrow;
  readonly transition?: Transition;
  /** Of `sends` and `receives`. */
  readonly fork?: Fork;
  /** Of `receives`, and of a `silent` or a `skip` of which the agent sees only the mark. */
  readonly label?: string;
  /** The end of the label, or all of it. */
  readonly mark?: string;
  /** The region of which the event is an interrupt. */
  readonly interrupt?: Region;
  /** Of `silent`, for the search for notices: where it would lead if a notice made the agent a member. */
  readonly toAsMember?: Position | undefined;
  /** Of `return`: the callee's final. */
  readonly via?: Position;
  /** Of a `return` next to a region: the agent's parts in the call after which it leads here, as `Part` bits. */
  readonly parts?: number;
}

export function entryOf(module: Module): Position {
  const [entry] = module.positions;
  if (!entry) throw new Error(`${module.name} has no entry`);
  return entry;
}

/** The modules, and all that they call at any depth while the agent is not dropped. */
export function withCalledModules(modules: Iterable<Module>): Set<Module> {
  const called = new Set(modules);
  for (const { positions } of called)
    for (const { callee, dropped } of positions) if (callee && !dropped) called.add(callee);
  return called;
}

export function finalName({ node }: Position): string {
  return node.kind === "final" ? node.name : "";
}

/** How a caller tells the finals of a module apart. */
export function exitName(position: Position): string {
  return finalName(position) + (position.inLast ? IN_LAST_EVENT : "");
}

/** The send that reaches the agent in this step. There is none if a notice comes alone. */
export function sendReceived({ transition, fork }: Step): Extract<Act, { kind: "send" }> | undefined {
  const act = transition?.event.acts[fork?.receives[0] ?? -1];
  return act?.kind === "send" ? act : undefined;
}

/** The label without its mark. A sender knows its recipients by these, as it need not know which are members. */
export function eventLabel({ label = "", mark = "" }: Step): string {
  return label.slice(0, label.length - mark.length);
}

export function isMarkAlone({ kind, mark }: Step): boolean {
  return mark !== undefined && kind !== "receives";
}

/** For an agent that has seen into the call at this position, where the interrupts around it lead from. */
export function whileOpen({ steps }: Position): Position | undefined {
  return steps.find(({ kind }) => kind === "open")?.to;
}

/** Whether it is a `return` that can follow something that the agent has seen of the call. */
export function isSeenReturn({ via, parts }: Step): boolean {
  return via !== undefined && parts !== Part.none;
}

/** Whether the run can take the step with nothing for the agent to see or do. */
export function isUnseen(step: Step): boolean {
  if (step.to.dropped || step.mark !== undefined) return false;
  if (step.kind === "return") return (step.via?.early ?? false) && ((step.parts ?? Part.none) & Part.none) !== 0;
  return step.kind === "silent" || step.kind === "skip" || (step.kind === "dialogue" && !step.from.leads);
}

/** The positions that `from` leads to unseen, themselves included. */
export function closure(from: Iterable<Position>): Set<Position> {
  const reached = new Set(from);
  for (const position of reached) for (const step of position.steps) if (isUnseen(step)) reached.add(step.to);
  return reached;
}

/** The name of the member, if the agent is the member of the dialogue that it is in. */
export function ownMemberName({ node: { owner }, seat }: Position): string | undefined {
  return owner?.kind === "each" && !seat.names.has(owner.hub) ? owner.member : undefined;
}

/** The agent's own role, if that is late, is no group, and has not passed to another agent. */
export function ownLateName({ module: { role }, seat }: Position): string | undefined {
  return role.late && role.size === undefined && seat.names.has(role.name) ? role.name : undefined;
}
