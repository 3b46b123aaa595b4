// Builds the positions of every module. A call is passed by the finals that its callee's module is found to reach.
import { LimitError } from "../diagnostics/limit-error.js";
import { checkMemory } from "../diagnostics/memory.js";
import { holdsInterrupts } from "../joint/graph.js";
import type * as joint from "../joint/model.js";
import { hasRegions, regionsOf } from "../joint/regions.js";
import { contains, termsOf } from "../joint/sets.js";
import { linesTaken } from "../machine/ending.js";
import { label, labelStem, senderLabel, UNNAMED, withNotices } from "../machine/label.js";
import type { Pattern } from "../machine/machine.js";
import type { Reachability } from "../reachability/reachability.js";
import type { Fork, Seat, Seats } from "../reachability/seats.js";
import { Membership, OUTSIDE } from "./membership.js";
import { Parties } from "./parties.js";
import { finalName, whileOpen, type Module, type Position, type Step, type StepKind } from "./position.js";

const MAX_POSITIONS = 5_000_000;

/** A dropped agent is asked to take part: in an event, or else in the dialogues that begin at the position. */
export interface Recall {
  readonly position: Position;
  readonly transition?: joint.Transition;
  readonly fork?: Fork;
}

export interface Exploration {
  readonly modules: readonly Module[];
  readonly recalls: readonly Recall[];
}

/** `tells` gives the steps their `toAsMember`. */
export function explore(spec: joint.Joint, reachability: Reachability, seats: Seats, tells: boolean): Exploration {
  const plain = new Explorer(spec, reachability, seats, undefined, false);
  if (!hasRegions(spec.protocols)) return plain;
  // Who is a member can depend on the events before and at the end of calls, which the first pass has found.
  return new Explorer(spec, reachability, seats, new Membership(spec.protocols, new Parties(plain.modules)), tells);
}

export function patternsOf(node: joint.ParallelNode): Pattern[] {
  return node.lines.map(({ pattern }) => pattern.map((final) => final ?? null));
}

/** The common case among many roles, which needs no forks: the event binds nothing and leaves the agent out. */
function passesBy({ event: { sender, anyOf, acts }, notices }: joint.Transition, { names }: Seat): boolean {
  if (anyOf || names.has(sender.text)) return false;
  for (const { to } of notices) if (names.has(to)) return false;
  for (const act of acts) if (act.kind === "pick" || (act.kind === "send" && contains(act.to, names))) return false;
  return true;
}

function termName(term: joint.AgentSet): string {
  return term.kind === "name" ? term.name.text : UNNAMED;
}

type Detail = Pick<Step, "transition" | "fork" | "label" | "via" | "interrupt">;

/** The way from a call to a position that is `pending` at the same node. */
function stayingAt(to: joint.Node): joint.Arrow {
  return { to, starts: [] };
}

const noSteps: Step[] = [];

/** Most positions have one step, and an array that is pushed to reserves room for seventeen. */
function appended(steps: Step[], step: Step): Step[] {
  if (steps.length === 0) return [step];
  steps.push(step);
  return steps;
}

class Explorer implements Exploration {
  readonly modules: Module[] = [];
  readonly recalls: Recall[] = [];
  private readonly byProtocol = new Map<joint.Protocol, Module[]>();
  /** By module, then by node index. */
  private readonly known = new Map<Module, (Position[] | undefined)[]>();
  private readonly found: Position[] = [];
  private readonly stems = new Map<joint.Act, string>();
  /** The modules in which, or in whose calls, the agent can be dropped. */
  private readonly dropping = new Set<Module>();

  constructor(
    spec: joint.Joint,
    private readonly reachability: Reachability,
    private readonly seats: Seats,
    private readonly membership: Membership | undefined,
    private readonly tells: boolean,
  ) {
    const taken = new Map<string, Set<object>>();
    for (const protocol of spec.protocols) {
      // Protocols from different files can share a name. The variants of one keep theirs.
      const namesakes = (taken.get(protocol.name) ?? new Set<object>()).add(protocol.declaration);
      taken.set(protocol.name, namesakes);
      const count = [...namesakes].indexOf(protocol.declaration) + 1;
      const protocolName = count === 1 ? protocol.name : `${protocol.name}$${count}`;
      const modules = protocol.roles.map((role): Module => {
        const name = `${protocolName}.${role.name}`;
        return { name, protocol, protocolName, role, positions: [], callers: [], finals: [] };
      });
      this.byProtocol.set(protocol, modules);
      for (const module of modules) {
        this.modules.push(module);
        this.known.set(
          module,
          protocol.nodes.map(() => undefined),
        );
        const seat = seats.first(protocol, module.role);
        this.position(module, protocol.entry.to, seat, false, membership?.atEntry(protocol.entry.to, seat) ?? 0);
      }
    }
    for (const position of this.found) this.visit(position);
  }

  private position(
    module: Module,
    node: joint.Node,
    seat: Seat,
    dropped: boolean,
    joined: number,
    { pending, inLast }: Partial<Pick<Position, "pending" | "inLast">> = {},
  ): Position {
    const byNode = this.known.get(module) ?? [];
    const here = byNode[node.index];
    const known = here?.find(
      (at) =>
        at.seat === seat &&
        at.dropped === dropped &&
        at.joined === joined &&
        at.pending === pending &&
        at.inLast === inLast,
    );
    if (known) return known;
    checkMemory(node.span);
    if (this.found.length >= MAX_POSITIONS) {
      const message = `The file has more than ${MAX_POSITIONS} combinations of a state and a role.`;
      throw new LimitError(node.span, message, "Split it into several files.");
    }
    const hub = node.kind === "each" || node.kind === "parallel" ? node.hub : node.kind === "end" && node.owner.hub;
    const position: Position = {
      id: this.found.length,
      module,
      node,
      seat,
      dropped,
      joined,
      pending,
      inLast,
      leads: hub !== false && seat.names.has(hub),
      steps: noSteps,
      sources: noSteps,
      callee: undefined,
      heard: 0,
      acts: false,
      involves: false,
      marked: false,
      early: false,
      endless: false,
      timers: undefined,
      ifFailed: undefined,
    };
    if (here) here.push(position);
    else byNode[node.index] = [position];
    module.positions.push(position);
    this.found.push(position);
    return position;
  }

  private step(
    kind: StepKind,
    from: Position,
    arrow: joint.Arrow,
    seat: Seat,
    detail: Detail = {},
    dropped = from.dropped,
  ): void {
    if (!this.reachability.reached.has(arrow.to)) return;
    const { module, node } = from;
    const { transition, fork, via, interrupt } = detail;
    const arrivals = (!dropped && this.membership?.arrivals({ kind, from, arrow, ...detail }, seat)) || OUTSIDE;
    for (const { joined, mark, parts, inLast } of arrivals) {
      if (via && mark !== undefined) {
        // The keeper sends this mark after the callee's last event, which the agent does not see.
        const to = this.position(module, node, from.seat, false, joined, { pending: arrow });
        this.link({ kind, from, to, arrow: stayingAt(node), via, parts });
        continue;
      }
      const to = this.position(module, arrow.to, seat, dropped, joined, { inLast });
      const text = mark === undefined ? detail.label : (detail.label ?? "") + mark;
      const step: Step = { kind, from, to, arrow, transition, fork, label: text, via };
      const all = this.tells && kind === "silent" && !dropped ? this.membership?.ofAll(arrow.to) : undefined;
      const toAsMember = all ? this.position(module, arrow.to, seat, false, all) : undefined;
      this.link(arrivals === OUTSIDE && !interrupt ? step : { ...step, mark, parts, interrupt, toAsMember });
    }
    if (dropped) this.drops(module);
  }

  private link(step: Step): void {
    const { from, to } = step;
    from.steps = appended(from.steps, step);
    to.sources = appended(to.sources, step);
  }

  /** A step that binds no name. */
  private pass(kind: StepKind, from: Position, arrow: joint.Arrow): void {
    this.step(kind, from, arrow, this.seats.carry(arrow.to, from.seat));
  }

  private visit(position: Position): void {
    const { node, pending, seat } = position;
    // A hub is interrupted where it leads the dialogues, and not in each of them.
    const isInterrupted = node.region && !(node.owner && seat.names.has(node.owner.hub));
    if (pending === undefined) this.goOn(position);
    else if (pending !== "open") this.pass("skip", position, pending);
    if (!isInterrupted) return;
    this.interrupts(position, position.dropped);
    if (position.callee && !position.dropped) this.open(position, position.callee);
    // A member that dies while the region is being stopped is dropped, if its dialogue has a deadline.
    if (node.kind === "each" && node.within !== undefined && !position.leads && !position.dropped)
      if (contains(node.group, seat.names)) this.interrupts(position, true);
  }

  private goOn(position: Position): void {
    const { node } = position;
    switch (node.kind) {
      case "choice":
        for (const transition of node.transitions) {
          if (passesBy(transition, position.seat) && this.seats.allows(transition, position.seat))
            this.step("silent", position, transition, this.seats.carry(transition.to, position.seat), { transition });
          else for (const fork of this.seats.forks(transition, position.seat)) this.event(position, transition, fork);
        }
        return;
      case "call":
        return this.call(position, node);
      case "each":
        return this.each(position, node);
      case "parallel":
        return this.parallel(position, node);
      case "end":
        return position.leads ? undefined : this.end(position, node);
      case "final":
        position.module.finals.push(position);
        for (const caller of position.module.callers) if (!caller.dropped) this.return(caller, position);
    }
  }

  private interrupts(from: Position, dropped: boolean): void {
    for (const region of regionsOf(from.node)) {
      const node = from.node.protocol.interrupts.get(region);
      if (!node) continue;
      const seat = this.seats.carry(node, from.seat);
      for (const transition of node.transitions) {
        const { trigger } = transition;
        const fails = trigger?.kind === "failed" && contains(trigger.agents, seat.names);
        for (const fork of this.seats.forks(transition, seat)) this.event(from, transition, fork, dropped || fails);
      }
    }
  }

  private open(call: Position, callee: Module): void {
    const { module, node, seat } = call;
    const to = this.position(module, node, seat, false, this.membership?.ofAll(node) ?? 0, { pending: "open" });
    this.link({ kind: "open", from: call, to, arrow: stayingAt(node) });
    if (this.dropping.has(callee)) this.interrupts(to, true);
  }

  /** An interrupt around a call of the module can then find the agent dropped, whether or not the call returns. */
  private drops(module: Module): void {
    if (this.dropping.has(module)) return;
    const work = [module];
    const opens: Position[] = [];
    for (const callee of work) {
      if (this.dropping.has(callee)) continue;
      this.dropping.add(callee);
      for (const caller of callee.callers) {
        const open = whileOpen(caller);
        if (open) opens.push(open);
        if (!caller.dropped) work.push(caller.module);
      }
    }
    for (const open of opens) this.interrupts(open, true);
  }

  private event(from: Position, transition: joint.Transition, fork: Fork, dropped = from.dropped): void {
    const interrupt = transition.from.interrupts ? transition.from.region : undefined;
    const [index] = fork.receives;
    const act = index === undefined ? undefined : transition.event.acts[index];
    if (!fork.sends && !act && fork.notices.length === 0)
      this.step("silent", from, transition, fork.after, { transition, interrupt }, dropped);
    else if (dropped) this.recalls.push({ position: from, transition, fork });
    else if (fork.sends) this.step("sends", from, transition, fork.after, { transition, fork, interrupt });
    else {
      const { protocolName } = from.module;
      const sender = transition.event.sender.text;
      let text = senderLabel(protocolName, sender);
      if (act?.kind === "send") {
        const terms = termsOf(act.to);
        const names = fork.at[index ?? 0] ?? from.seat.names;
        const own = terms.filter((term) => contains(term, names)).map(termName);
        let stem = this.stems.get(act);
        // Variants share their acts, and one may have been renamed.
        if (!stem?.startsWith(text)) stem = labelStem(protocolName, sender, act.message.name, terms.map(termName));
        this.stems.set(act, stem);
        text = label(stem, own);
      }
      this.step("receives", from, transition, fork.after, {
        transition,
        fork,
        label: withNotices(text, fork.notices),
        interrupt,
      });
    }
  }

  private call(position: Position, node: joint.CallNode): void {
    const index = node.invoke.arguments.findIndex((argument) => contains(argument, position.seat.names));
    const callee = this.byProtocol.get(node.callee)?.[index];
    position.callee = callee;
    callee?.callers.push(position);
    if (callee && !position.dropped && this.dropping.has(callee)) this.drops(position.module);
    if (callee && !position.dropped) for (const final of callee.finals) this.return(position, final);
    else for (const arrow of this.waysPast(node)) this.pass("skip", position, arrow);
  }

  private waysPast(node: joint.CallNode | joint.ParallelNode): joint.Arrow[] {
    return this.reachability.arrows(node).filter(({ to }) => !holdsInterrupts(to));
  }

  private return(caller: Position, via: Position): void {
    const arrow = caller.node.kind === "call" ? caller.node.exits.get(finalName(via)) : undefined;
    if (arrow) this.step("return", caller, arrow, this.seats.carry(arrow.to, caller.seat), { via }, via.dropped);
  }

  private each(position: Position, node: joint.EachNode): void {
    const { seat, leads } = position;
    const past = this.seats.past(node, seat);
    if (!leads && !contains(node.group, seat.names)) return this.step("skip", position, node.next, past);
    if (position.dropped) return void this.recalls.push({ position });
    this.step("dialogue", position, node.dialogue, this.seats.inside(node, seat));
    if (leads) this.step("join", position, node.next, past);
    else if (node.within !== undefined) this.step("skip", position, node.next, past, {}, true);
  }

  private parallel(position: Position, node: joint.ParallelNode): void {
    const { seat, leads } = position;
    if (leads && position.dropped) return void this.recalls.push({ position });
    const own = node.branches.filter(({ invoke }) => invoke.arguments.some((set) => contains(set, seat.names)));
    for (const to of own) this.pass("dialogue", position, { to, starts: [] });
    if (leads || own.length === 0)
      for (const arrow of this.waysPast(node)) this.pass(leads ? "join" : "skip", position, arrow);
  }

  private end(position: Position, { owner, branch, outcome }: joint.EndNode): void {
    if (owner.kind === "each")
      return this.step("skip", position, owner.next, this.seats.past(owner, position.seat, outcome));
    const finals = owner.branches.map(({ callee }, index) =>
      index === branch ? [outcome ?? ""] : [...this.reachability.finals(callee)],
    );
    for (const index of linesTaken(patternsOf(owner), finals)) {
      const line = owner.lines[index];
      if (line) this.pass("skip", position, line.arrow);
    }
  }
}
