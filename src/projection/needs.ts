// Which slots an agent needs at each position. Needs flow backwards to the events that tell them, and a role that a
// message must carry becomes a need of its sender.
import type { Span } from "../diagnostics/source.js";
import type { AgentSet, Event, Protocol, Region, Transition } from "../joint/model.js";
import { isFixedRole } from "../joint/roles.js";
import { termsOf, wordsOf } from "../joint/sets.js";
import { outerSlot, parseSlot, slotOfCaller } from "../machine/slot.js";
import { namesBound } from "../joint/liveness.js";
import type { Budget } from "./budget.js";
import type { Automaton } from "./determinise.js";
import { awaitedIn, rolesAtEntry } from "./keeping.js";
import { keeps } from "./own-regions.js";
import {
  entryOf,
  eventLabel,
  isMarkAlone,
  ownLateName,
  ownMemberName,
  type Module,
  type Position,
  type Step,
} from "./position.js";
import { RoleNeeds } from "./role-needs.js";
import type { SpentCalls } from "./spent.js";
import { framesOf, type Conflict, type Edge, type Frame, type View } from "./view.js";

/** How many calls of one protocol out a slot may lie. Past this, relaying roles would not come to an end. */
const MAX_DISTANCE = 8;

/** Why a slot is needed. */
export interface Use {
  readonly position: Position;
  readonly span: Span;
  readonly purpose: "address" | "count" | "pick from" | "pass on" | "hold dialogues with" | "watch";
}

/** A needed name that `step` binds without telling the agent. */
export interface Untold {
  readonly name: string;
  readonly use: Use;
  readonly step: Step;
}

/** A role that is needed in a call of which the agent first sees a mark, and that no later message can bring. */
export interface UntoldAfterMark {
  readonly slot: string;
  readonly position: Position;
  readonly mark: Step;
}

/** Where one transition is sent from, and the slots that its messages are known to carry. */
interface Senders {
  readonly positions: Position[];
  readonly slots: Set<string>;
}

/** What is known of one label. */
interface Labelled {
  readonly senders: Set<Senders>;
  /** By the recipient's role, the slots that it carries. */
  readonly carried: Map<string, Set<string>>;
}

/** Hears of each role that comes to be needed at a position. */
type Watcher = (slot: string) => void;

export class Needs {
  readonly untold: Untold[] = [];
  readonly untoldAfterMark: UntoldAfterMark[] = [];
  readonly conflicts: Conflict[] = [];
  /** The edges that bring the roles of a call which a mark has begun. */
  private readonly following = new Set<Edge>();
  private readonly regions = new Map<View, { readonly roles: string[]; readonly awaits: string[] }>();
  private readonly roles: RoleNeeds;
  private readonly names = new Map<Position, Set<string>>();
  private readonly watchers = new Map<Position, Watcher[]>();
  /** By protocol first, since its variants share their labels. */
  private readonly labels = new Map<Protocol, Map<string, Labelled>>();
  private readonly work: [Position, string, Use][] = [];

  constructor(
    modules: readonly Module[],
    automaton: (module: Module) => Automaton,
    private readonly spent: SpentCalls,
    private readonly budget: Budget,
  ) {
    this.roles = new RoleNeeds(
      modules.reduce((count, { positions }) => count + positions.length, 0),
      budget,
    );
    this.findSenders(modules);
    for (const module of modules) {
      const { views, joins } = automaton(module);
      for (const edge of joins?.values() ?? []) this.watchEdge(edge, 0, module);
      for (const view of views.values()) {
        for (const edge of view.edges.values()) if (edge.push) this.watchPush(edge);
        if (view.region) this.keep(view, view.region, modules);
      }
    }
    for (const { positions } of modules)
      for (const position of positions) if (position.acts || position.node.region) this.use(position);
    const watched = (position: Position): boolean =>
      position === entryOf(position.module) || this.watchers.has(position);
    this.roles.flow(watched, (position, slot) => this.roleNeeded(position, slot));
    for (const [position, name, use] of this.work) this.spread(position, name, use);
  }

  at(position: Position): string[] {
    return [...this.roles.at(position), ...(this.names.get(position) ?? [])];
  }

  has(position: Position, slot: string): boolean {
    return this.roles.has(position, slot) || (this.names.get(position)?.has(slot) ?? false);
  }

  /** By the recipient's role, the slots that a message carries. Undefined if it carries none to anyone. */
  carried(protocol: Protocol, label: string): ReadonlyMap<string, ReadonlySet<string>> | undefined {
    const carried = this.labels.get(protocol)?.get(label)?.carried;
    return carried?.size ? carried : undefined;
  }

  /** Whether the edge brings the roles of its call, although the call has begun before it. */
  followsMark(edge: Edge): boolean {
    return this.following.has(edge);
  }

  /** For the view of a region that the agent keeps, the names of its machine's `Region`. */
  ofKeeper(view: View): { readonly roles: readonly string[]; readonly awaits: readonly string[] } | undefined {
    return this.regions.get(view);
  }

  /** Nothing lies around the first call that an agent joins, unless unseen recursion has been folded into it. */
  isOutermost(root: Module): boolean {
    return this.spent.hidden(root, root).size === 0;
  }

  private labelled(protocol: Protocol, label: string): Labelled {
    let labels = this.labels.get(protocol);
    if (!labels) this.labels.set(protocol, (labels = new Map<string, Labelled>()));
    let known = labels.get(label);
    if (!known) labels.set(label, (known = { senders: new Set(), carried: new Map() }));
    return known;
  }

  private needRole(position: Position, slot: string): void {
    const { role } = position.module;
    if (slot !== role.name || role.size !== undefined) this.roles.need(position, slot);
  }

  private need(position: Position, name: string, use: Use): void {
    if (isFixedRole(position.module.protocol, name)) return this.needRole(position, name);
    const names = this.names.get(position);
    if (position.dropped || name === ownMemberName(position) || name === ownLateName(position) || names?.has(name))
      return;
    this.budget.spend(4, position);
    if (!names?.add(name)) this.names.set(position, new Set([name]));
    this.work.push([position, name, use]);
  }

  private keep(view: View, region: Region, modules: readonly Module[]): void {
    const { module, kernel } = view;
    if (!kernel.every(({ position }) => keeps(position.seat, region))) return;
    const begins = kernel.some(({ position }) => position === entryOf(module));
    const [roles, awaits] = [begins ? rolesAtEntry(module, modules) : [], awaitedIn(module, region)];
    this.regions.set(view, { roles, awaits });
    for (const { position } of kernel)
      for (const name of [...roles, ...awaits])
        this.need(position, name, { position, span: region.state.declaration.name.span, purpose: "watch" });
  }

  private use(position: Position): void {
    const read = (set: AgentSet, purpose: Use["purpose"], bound: readonly string[] = []): void => {
      for (const { text, span } of wordsOf(set))
        if (!bound.includes(text)) this.need(position, text, { position, span, purpose });
    };
    const { node } = position;
    if (position.leads && node.kind === "each") read(node.group, "hold dialogues with");
    // The hub finds the branch that a message belongs to by its sender.
    if (position.leads && node.kind === "parallel")
      for (const { invoke } of node.branches) for (const set of invoke.arguments) read(set, "pass on");
    for (const { kind, transition } of position.steps) {
      if (kind !== "sends" || !transition) continue;
      const { trigger, event } = transition;
      for (const { left, right } of trigger?.kind === "when" ? trigger.tests : [])
        for (const { of } of [left, right]) if (of) read(of, "count");
      if (trigger?.kind === "failed") read(trigger.agents, "watch");
      const bound = [event.sender.text];
      for (const act of event.acts) {
        if (act.kind === "send") read(act.to, "address", bound);
        if (act.kind !== "pick") continue;
        if (act.pick.from) read(act.pick.from, "pick from", bound);
        bound.push(act.pick.name.text);
      }
      for (const { to } of transition.notices)
        if (!bound.includes(to)) this.need(position, to, { position, span: event.span, purpose: "address" });
    }
  }

  private spread(position: Position, name: string, use: Use): void {
    for (const step of position.sources) {
      const source = sourceOf(step, name);
      if (source === "earlier") this.need(step.from, name, use);
      else if (source === "recipients") this.carry(eventLabel(step), position.module, name);
      else if (source === "unseen") this.untold.push({ name, use, step });
    }
  }

  private roleNeeded(position: Position, slot: string): void {
    for (const watcher of this.watchers.get(position) ?? []) watcher(slot);
    const { module } = position;
    if (position !== entryOf(module)) return;
    const index = module.protocol.roles.findIndex(({ name }) => name === slot);
    for (const caller of module.callers) {
      if (!caller.acts || caller.node.kind !== "call") continue;
      const argument = caller.node.invoke.arguments[index];
      const outer = slotOfCaller(slot, caller.module.protocolName);
      if (outer !== undefined) this.needRole(caller, outer);
      for (const { text, span } of argument ? wordsOf(argument) : [])
        this.need(caller, text, { position: caller, span, purpose: "pass on" });
    }
  }

  private carry(label: string, { protocol, role }: Module, slot: string): void {
    const { carried } = this.labelled(protocol, label);
    carried.set(role.name, (carried.get(role.name) ?? new Set<string>()).add(slot));
  }

  /** A mark that comes alone carries nothing, so the next message of the innermost call brings its roles. */
  private watchPush(edge: Edge): void {
    const [mark] = edge.steps;
    if (!mark || !isMarkAlone(mark)) return this.watchEdge(edge, 1);
    const refuse = (position: Position): void =>
      this.watch(position, (slot) => this.untoldAfterMark.push({ slot, position, mark }));
    for (const { calls } of framesOf(edge.push?.inner))
      for (const position of calls.flatMap(resumptions)) refuse(position);
    const views = new Set([edge.to]);
    for (const { edges } of views) {
      for (const next of edges.values()) {
        if (next.push) next.push.frame.calls.flatMap(resumptions).forEach(refuse);
        else if (next.steps.every(isMarkAlone)) views.add(next.to);
        else if (this.following.size < this.following.add(next).size) this.watchEdge(next, 0);
      }
    }
  }

  /** An edge that begins calls must bring the roles that each of them needs, from the frame at `firstNew` inwards. */
  private watchEdge(edge: Edge, firstNew: number, root?: Module): void {
    const target = edge.to.module;
    const frames = framesOf(edge.push);
    this.budget.spend(frames.length, entryOf(target));
    const label = edge.steps[0] ? eventLabel(edge.steps[0]) : edge.label;
    const tell = (slot: string): void => {
      this.carry(label, target, slot);
      for (const { positions, slots } of this.labelled(target.protocol, label).senders)
        if (slots.size < slots.add(slot).size) for (const sender of positions) this.needRole(sender, slot);
    };
    const outermost = root !== undefined && this.isOutermost(root);
    for (const step of edge.steps) {
      this.watch(step.to, (slot) => {
        const wanted = !(parseSlot(slot) && outermost && frames.length === 0);
        if (wanted && slot !== step.transition?.event.sender.text) tell(slot);
      });
    }
    frames.forEach((frame, index) => {
      if (index < firstNew) return;
      const watcher: Watcher = (slot) => {
        if (parseSlot(slot) && outermost && index === 0) return;
        const shifted = this.shift(slot, frames.slice(index));
        if (shifted !== undefined) tell(shifted);
      };
      for (const position of frame.calls.flatMap(resumptions)) this.watch(position, watcher);
    });
  }

  /** What the innermost callee calls a slot of the first frame. */
  private shift(slot: string, frames: readonly Frame[]): string | undefined {
    const [first] = frames;
    const call = first?.calls[0];
    if (!first || !call) return undefined;
    const { protocol, distance, role } = parseSlot(slot) ?? {
      protocol: first.module.protocolName,
      distance: 0,
      role: slot,
    };
    const shifted = distance + frames.filter(({ module }) => module.protocolName === protocol).length;
    const uncertain = frames.some(({ calls, callee }) =>
      calls.some((site) => site.callee && this.spent.hidden(site.callee, callee).has(protocol)),
    );
    if (!uncertain && shifted <= MAX_DISTANCE) return outerSlot(protocol, shifted, role);
    this.conflicts.push({ module: first.module, kind: "depth", call });
    return undefined;
  }

  private watch(position: Position, watcher: Watcher): void {
    if (!this.watchers.get(position)?.push(watcher)) this.watchers.set(position, [watcher]);
  }

  private findSenders(modules: readonly Module[]): void {
    const byTransition = new Map<Transition, Senders>();
    for (const { positions } of modules) {
      const seen = positions.filter(({ steps }) => steps.some(({ fork }) => fork));
      for (const step of seen.flatMap(({ steps }) => steps)) {
        const { kind, transition, from, label } = step;
        if (!transition || kind === "silent") continue;
        const senders = byTransition.get(transition) ?? { positions: [], slots: new Set() };
        byTransition.set(transition, senders);
        if (label === undefined) senders.positions.push(from);
        else this.labelled(from.module.protocol, eventLabel(step)).senders.add(senders);
      }
    }
  }
}

/** Where an agent that has seen into the call goes on from, once it returns or is interrupted. */
function resumptions({ steps }: Position): Position[] {
  return steps.flatMap(({ to, interrupt }) => (interrupt ? [] : [to]));
}

/** Where the agent has a bound name's value from, after a step. */
export function sourceOf(step: Step, slot: string): "earlier" | "itself" | "recipients" | "unseen" {
  const { kind, from, transition, fork } = step;
  if (!transition) {
    const each = from.node.kind === "end" ? from.node.owner : from.node;
    if (each.kind !== "each" || (slot !== each.member && (kind === "dialogue" || !each.intos.includes(slot))))
      return "earlier";
    return kind === "skip" ? "unseen" : "itself";
  }
  const { event } = transition;
  const bound = namesBound(event).includes(slot);
  if (kind === "silent") return bound ? "unseen" : "earlier";
  if (kind === "sends") return bound || slot === event.sender.text ? "itself" : "earlier";
  const index = fork?.receives[0] ?? -1;
  const act = event.acts[index];
  const named = act?.kind === "send" && termsOf(act.to).some((term) => term.kind === "name" && term.name.text === slot);
  if (slot === event.sender.text && !pickedFrom(event, 0, slot)) return "itself";
  if (named && !pickedFrom(event, index, slot)) return "recipients";
  return bound ? "unseen" : "earlier";
}

function pickedFrom(event: Event, index: number, name: string): boolean {
  return event.acts.slice(index).some((act) => act.kind === "pick" && act.pick.name.text === name);
}
