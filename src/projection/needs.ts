// Which slots an agent needs at each position. Needs flow backwards to the events that tell them, and a role that a
// message must carry becomes a need of its sender.
import type { Span } from "../diagnostics/source.js";
import type { AgentSet, Event, Transition } from "../joint/model.js";
import { termsOf, wordsOf } from "../joint/sets.js";
import { outerSlot, parseSlot, slotOfCaller } from "../machine/slot.js";
import { namesBound } from "../reachability/liveness.js";
import type { Budget } from "./budget.js";
import type { Automaton } from "./determinise.js";
import { entryOf, ownMemberName, type Module, type Position, type Step } from "./position.js";
import type { SpentCalls } from "./spent.js";
import { framesOf, type Conflict, type Edge, type Frame } from "./view.js";

/** How many calls of one protocol out a slot may lie. Past this, relaying roles would not come to an end. */
const MAX_DISTANCE = 8;

/** Why a slot is needed. */
export interface Use {
  readonly position: Position;
  readonly span: Span;
  readonly purpose: "address" | "count" | "pick from" | "pass on" | "hold dialogues with";
}

/** A needed name that `step` binds without telling the agent. */
export interface Untold {
  readonly name: string;
  readonly use: Use;
  readonly step: Step;
}

type Watcher = (slot: string, use: Use) => void;

export class Needs {
  readonly untold: Untold[] = [];
  readonly conflicts: Conflict[] = [];
  /** By label, then by the recipient's role, the slots that a message carries. */
  readonly carried = new Map<string, Map<string, Set<string>>>();
  private readonly slots = new Map<Position, Set<string>>();
  private readonly watchers = new Map<Position, Watcher[]>();
  private readonly senders = new Map<string, Set<Position>>();
  private readonly work: [Position, string, Use][] = [];

  constructor(
    modules: readonly Module[],
    automaton: (module: Module) => Automaton,
    private readonly spent: SpentCalls,
    private readonly budget: Budget,
  ) {
    this.findSenders(modules);
    for (const module of modules) {
      const { views, joins } = automaton(module);
      for (const edge of joins?.values() ?? []) this.watchEdge(edge, 0, module);
      for (const { edges } of views.values()) for (const edge of edges.values()) if (edge.push) this.watchEdge(edge, 1);
    }
    for (const { positions } of modules) for (const position of positions) if (position.acts) this.use(position);
    for (const [position, slot, use] of this.work) this.spread(position, slot, use);
  }

  at(position: Position): ReadonlySet<string> {
    return this.slots.get(position) ?? new Set();
  }

  private need(position: Position, slot: string, use: Use): void {
    const { role } = position.module;
    if (position.dropped || slot === ownMemberName(position) || (slot === role.name && role.size === undefined)) return;
    const slots = this.slots.get(position);
    if (slots?.has(slot)) return;
    this.budget.spend(1, position);
    if (!slots?.add(slot)) this.slots.set(position, new Set([slot]));
    this.work.push([position, slot, use]);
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
      const bound = [event.sender.text];
      for (const act of event.acts) {
        if (act.kind === "send") read(act.to, "address", bound);
        if (act.kind !== "pick") continue;
        read(act.pick.from, "pick from", bound);
        bound.push(act.pick.name.text);
      }
    }
  }

  private spread(position: Position, slot: string, use: Use): void {
    for (const watcher of this.watchers.get(position) ?? []) watcher(slot, use);
    for (const step of position.sources) {
      const source = sourceOf(step, slot);
      if (source === "earlier") this.need(step.from, slot, use);
      else if (source === "recipients") this.carry(step.label ?? "", position.module, slot);
      else if (source === "unseen") this.untold.push({ name: slot, use, step });
    }
    const { module } = position;
    if (position !== entryOf(module)) return;
    const index = module.protocol.roles.findIndex(({ name }) => name === slot);
    for (const caller of module.callers) {
      if (!caller.acts || caller.node.kind !== "call") continue;
      const argument = caller.node.invoke.arguments[index];
      const outer = slotOfCaller(slot, caller.module.protocolName);
      if (outer !== undefined) this.need(caller, outer, use);
      for (const { text, span } of argument ? wordsOf(argument) : [])
        this.need(caller, text, { position: caller, span, purpose: "pass on" });
    }
  }

  private carry(label: string, { role }: Module, slot: string): void {
    const byRole = this.carried.get(label) ?? new Map<string, Set<string>>();
    this.carried.set(label, byRole.set(role.name, (byRole.get(role.name) ?? new Set<string>()).add(slot)));
  }

  /** An edge that begins calls must bring the roles that each of them needs, from the frame at `firstNew` inwards. */
  private watchEdge(edge: Edge, firstNew: number, root?: Module): void {
    const target = edge.to.module;
    const frames = framesOf(edge.push);
    this.budget.spend(frames.length, entryOf(target));
    const tell = (slot: string, use: Use): void => {
      this.carry(edge.label, target, slot);
      for (const sender of this.senders.get(edge.label) ?? []) this.need(sender, slot, use);
    };
    // Nothing lies around the outermost call, unless unseen recursion has been folded into it.
    const outermost = root !== undefined && this.spent.hidden(root, root).size === 0;
    for (const step of edge.steps) {
      this.watch(step.to, (slot, use) => {
        const wanted = parseSlot(slot) ? !(outermost && frames.length === 0) : isRole(target, slot);
        if (wanted && slot !== step.transition?.event.sender.text) tell(slot, use);
      });
    }
    frames.forEach((frame, index) => {
      if (index < firstNew) return;
      const watcher: Watcher = (slot, use) => {
        if (parseSlot(slot) ? outermost && index === 0 : !isRole(frame.module, slot)) return;
        const shifted = this.shift(slot, frames.slice(index));
        if (shifted !== undefined) tell(shifted, use);
      };
      for (const { steps } of frame.calls) for (const { to } of steps) this.watch(to, watcher);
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
    const byTransition = new Map<Transition, Position[]>();
    const receptions: Step[] = [];
    for (const { positions } of modules) {
      for (const { steps } of positions) {
        for (const step of steps) {
          if (step.kind === "receives") receptions.push(step);
          if (step.kind !== "sends" || !step.transition) continue;
          if (!byTransition.get(step.transition)?.push(step.from)) byTransition.set(step.transition, [step.from]);
        }
      }
    }
    for (const { label = "", transition } of receptions) {
      const senders = this.senders.get(label) ?? new Set();
      for (const sender of (transition && byTransition.get(transition)) ?? []) senders.add(sender);
      this.senders.set(label, senders);
    }
  }
}

function isRole({ protocol }: Module, slot: string): boolean {
  return protocol.roles.some(({ name }) => name === slot);
}

/** Where the agent has a slot's value from, after a step. */
function sourceOf(step: Step, slot: string): "earlier" | "itself" | "recipients" | "unseen" {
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
  const index = fork?.receives[0] ?? 0;
  const act = event.acts[index];
  const named = act?.kind === "send" && termsOf(act.to).some((term) => term.kind === "name" && term.name.text === slot);
  if (slot === event.sender.text && !pickedFrom(event, 0, slot)) return "itself";
  // Roles come with a call's first message, so that later ones carry no lists of members.
  if (named && !pickedFrom(event, index, slot) && !isRole(from.module, slot)) return "recipients";
  return bound ? "unseen" : "earlier";
}

function pickedFrom(event: Event, index: number, name: string): boolean {
  return event.acts.slice(index).some((act) => act.kind === "pick" && act.pick.name.text === name);
}
