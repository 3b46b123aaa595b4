// Finds what brings about each entry to a region and each exit from it, through calls too, and judges it.
import { holdsInterrupts, isTransition, ordinaryArrowsOf } from "../joint/graph.js";
import type { Arrow, CallNode, EachNode, Node, ParallelNode, Protocol, Region, Transition } from "../joint/model.js";
import { crossing, regionsOf } from "../joint/regions.js";
import { sourcesOf } from "../joint/sets.js";
import type { Fork, Seat } from "../reachability/seats.js";
import { inCallee, isCalled, named, type AgentSeats } from "./agent-seats.js";
import type { Analysis } from "./analysis.js";

/** A way into a region, or out of it. */
export interface Border {
  readonly region: Region;
  /** Where the run is once it has entered; undefined for an exit. */
  readonly entered: Node | undefined;
}

/** Why the keeper cannot answer for an event. */
export type EventFault = "absent" | "shared" | "stream";

export type Bypass = {
  readonly border: Border;
  /** The outermost call whose return is the border, if the cause lies in its callee. */
  readonly call: CallNode | undefined;
} & (
  | { readonly kind: EventFault; readonly transition: Transition; readonly keeper: string | undefined }
  | { readonly kind: "join" | "split"; readonly node: EachNode | ParallelNode }
  /** After an entry with no event, another agent acts first at the node. */
  | { readonly kind: "first"; readonly node: Node; readonly transition: Transition | undefined }
);

/** The search goes back from a border, over every step that is no written event. */
interface Trace {
  readonly border: Border;
  readonly keeper: AgentSeats;
  readonly call: CallNode | undefined;
  /** An event of notices lies between, so what comes before is judged as it was written. Notices mend nothing. */
  readonly asWritten: boolean;
}

type Way = readonly [from: Node, arrow: Arrow];

export function bypassesIn(analysis: Analysis): Bypass[] {
  return new Borders(analysis).run();
}

/** By event that another agent sends to a keeper as a region begins or ends, tests for those who may not hear it. */
export type BarredFromNotices = ReadonlyMap<Transition, readonly ((before: Seat, after: Seat) => boolean)[]>;

export function barredFromNoticesIn(analysis: Analysis): BarredFromNotices {
  const borders = new Borders(analysis);
  borders.run();
  return borders.barred;
}

class Borders {
  readonly barred = new Map<Transition, ((before: Seat, after: Seat) => boolean)[]>();
  private readonly found: Bypass[] = [];
  private readonly into = new Map<Node, Way[]>();
  private readonly callers = new Map<Protocol, CallNode[]>();
  private readonly work: (readonly [Node, Trace])[] = [];
  private readonly seen = new Map<Node, Set<string>>();

  constructor(private readonly analysis: Analysis) {
    for (const from of analysis.reachability.reached) {
      if (from.kind === "call" && !this.callers.get(from.callee)?.push(from)) this.callers.set(from.callee, [from]);
      for (const arrow of this.arrows(from))
        if (!this.into.get(arrow.to)?.push([from, arrow])) this.into.set(arrow.to, [[from, arrow]]);
    }
  }

  run(): Bypass[] {
    const { joint, reachability } = this.analysis;
    const judge = (region: Region, entered: Node | undefined, begin: (trace: Trace) => void): void => {
      this.seen.clear();
      begin({ border: { region, entered }, keeper: named(region.keeper.text), call: undefined, asWritten: false });
      for (let next = this.work.pop(); next; next = this.work.pop()) {
        const [node, trace] = next;
        for (const way of this.into.get(node) ?? []) this.over(way, trace);
        if (node === node.protocol.entry.to) this.beforeCalls(node.protocol, trace);
      }
    };
    for (const protocol of joint.protocols) {
      const { to } = protocol.entry;
      for (const region of regionsOf(to)) judge(region, to, (trace) => this.beforeCalls(protocol, trace));
      for (const from of protocol.interrupts.size > 0 ? protocol.nodes : []) {
        for (const arrow of reachability.reached.has(from) ? this.arrows(from) : []) {
          const { leaves, enters } = crossing(from, arrow);
          for (const region of leaves) judge(region, undefined, (trace) => this.over([from, arrow], trace, "before"));
          for (const region of enters) judge(region, arrow.to, (trace) => this.over([from, arrow], trace));
        }
      }
    }
    return this.found;
  }

  private arrows(node: Node): readonly Arrow[] {
    const taken = this.analysis.reachability.arrows(node).filter(({ to }) => !holdsInterrupts(to));
    return node.kind === "parallel" ? [...ordinaryArrowsOf(node).slice(0, node.branches.length), ...taken] : taken;
  }

  /** An event can bind the keeper's name, so `side` says on which side of it the name is read. */
  private over([from, arrow]: Way, trace: Trace, side: "before" | "after" = "after"): void {
    const { border, keeper, call } = trace;
    const { seats, reachability } = this.analysis;
    if (isTransition(arrow)) {
      const isWritten = arrow.event.acts.length > 0;
      const kind = isWritten || !trace.asWritten ? this.faultOf(arrow, trace, side) : undefined;
      if (kind) this.found.push({ kind, border, call, transition: arrow, keeper: keeper.name });
      if (!isWritten) this.before(from, { ...trace, asWritten: true });
    } else if (from.kind === "call") {
      const inner = { ...trace, keeper: inCallee(keeper, from, seats), call: call ?? from };
      for (const final of from.callee.finals)
        if (from.exits.get(final.name) === arrow && reachability.reached.has(final)) this.before(final, inner);
    } else if (from.kind === "each" || from.kind === "parallel") {
      const kind = arrow.to.owner === from ? "split" : "join";
      // In a dialogue the keeper may have the member's name, which means nothing outside.
      if (isCalled(keeper, from.hub, kind === "split" ? arrow.to : from, seats)) this.withNoEvent(trace);
      else this.found.push({ kind, border, call, node: from });
    }
  }

  private before(node: Node, trace: Trace): void {
    const keys = this.seen.get(node) ?? new Set();
    const key = `${trace.keeper.key} ${trace.asWritten}`;
    if (keys.has(key)) return;
    this.seen.set(node, keys.add(key));
    this.work.push([node, trace]);
  }

  /** The keeper of a region in which a call begins is one of the callee's roles, and so has one name in each caller. */
  private beforeCalls(protocol: Protocol, trace: Trace): void {
    if (protocol.startable) this.withNoEvent(trace);
    const index = protocol.roles.findIndex(({ name }) => name === trace.keeper.name);
    for (const call of this.callers.get(protocol) ?? []) {
      const argument = call.invoke.arguments[index];
      for (const { text } of argument ? sourcesOf(argument) : []) this.before(call, { ...trace, keeper: named(text) });
    }
  }

  private faultOf(
    transition: Transition,
    { keeper, asWritten }: Trace,
    side: "before" | "after",
  ): EventFault | undefined {
    const { seats } = this.analysis;
    const { from, event } = transition;
    const forks = seats.at(from).flatMap((seat) => seats.forks(transition, seat));
    const senders = forks.filter((fork) => fork.sends && keeper.mayBeAnother(fork[side]));
    if (senders.length > 0) {
      const isBarred = (before: Seat, after: Seat): boolean => keeper.mayBeAnother({ before, after }[side]);
      if (!asWritten) this.barred.set(transition, [...(this.barred.get(transition) ?? []), isBarred]);
      const hears = ({ receives, notices }: Fork): boolean => (event.acts.length > 0 ? receives : notices).length > 0;
      if (keeper.absent || forks.some((fork) => keeper.mayBe(fork[side]) && !fork.sends && !hears(fork)))
        return "absent";
      const isSame = (a: Seat, b: Seat): boolean =>
        [...a.names].some((name) => b.names.has(name) && from.names.get(name) === "one");
      const isShared = (fork: Fork): boolean =>
        (hears(fork) || (!asWritten && fork.notices.length > 0)) &&
        keeper.mayBeAnother(fork[side]) &&
        senders.some(({ before }) => !isSame(before, fork.before));
      if (forks.some(isShared)) return "shared";
    }
    return event.acts.some((act) => act.kind === "send" && act.message.stream) ? "stream" : undefined;
  }

  /** Nobody but the keeper knows of such an entry, so it must act first. What follows a join is left to `blind`. */
  private withNoEvent({ border }: Trace): void {
    const { seats } = this.analysis;
    if (!border.entered) return;
    const work: (readonly [Node, AgentSeats])[] = [[border.entered, named(border.region.keeper.text)]];
    const called = new Map<Protocol, Set<string>>();
    const report = (node: Node, transition?: Transition): void =>
      void this.found.push({ kind: "first", border, call: undefined, node, transition });
    for (const [node, keeper] of work) {
      if (node.kind === "choice") {
        for (const transition of node.transitions) {
          const byAnother = (seat: Seat): boolean =>
            keeper.mayBeAnother(seat) && seats.forks(transition, seat).some(({ sends }) => sends);
          if (seats.at(node).some(byAnother)) report(node, transition);
          else if (transition.event.acts.length === 0 && crossing(node, transition).leaves.length === 0)
            work.push([transition.to, keeper]);
        }
      } else if (node.kind === "call") {
        const passed = inCallee(keeper, node, seats);
        const keys = called.get(node.callee) ?? new Set();
        if (!keys.has(passed.key)) work.push([node.callee.entry.to, passed]);
        called.set(node.callee, keys.add(passed.key));
      } else if (node.kind === "each" || node.kind === "parallel") {
        if (!isCalled(keeper, node.hub, node, seats)) report(node);
        else for (const part of node.kind === "each" ? [node.dialogue.to] : node.branches) work.push([part, keeper]);
      }
    }
  }
}
