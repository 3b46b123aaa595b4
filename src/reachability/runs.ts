// Shortest runs, by number of events, to show how a node is reached.
import type { Run, RunStep } from "../diagnostics/diagnostic.js";
import { holdsInterrupts, isTransition, toInterrupts } from "../joint/graph.js";
import type {
  Arrow,
  CallNode,
  ChoiceNode,
  Transition,
  EachNode,
  EndNode,
  FinalNode,
  Joint,
  Node,
  ParallelNode,
  Protocol,
} from "../joint/model.js";
import { printCount } from "../joint/print.js";
import { printSet } from "../joint/sets.js";
import { shorten, stepOf, stepsAlong } from "../joint/steps.js";
import { Heap } from "./heap.js";
import { canSkip, type Reachability } from "./reachability.js";
import { leastSize } from "./sizes.js";

/** The last move of a shortest way from a protocol's entry to `to`. */
interface Way {
  readonly to: Node;
  readonly events: number;
  /** How many lines the whole way takes, with every call opened. */
  readonly lines: number;
  readonly previous: Way | undefined;
  readonly arrow: Arrow;
  /** The ways through the calls or the dialogue that the move passes. */
  readonly inside: readonly Way[];
}

/** A call is shown as one line if it would take more than this. */
const maxInnerLines = 20;
/** How much of a run is shown once the allowance is spent. */
const closingLines = 8;

const cache = new WeakMap<Reachability, Runs>();

interface Explored {
  readonly joint: Joint;
  readonly reachability: Reachability;
}

function runsOf({ joint, reachability }: Explored): Runs {
  const runs = cache.get(reachability) ?? new Runs(joint, reachability);
  cache.set(reachability, runs);
  return runs;
}

/**
 * A shortest run to a reached node, then `last` if given, whose depth counts from the node's. The run starts in the
 * node's own protocol if that can be started, or if nothing that can calls it.
 */
export function runTo(analysis: Explored, node: Node, last?: RunStep): Run {
  return runsOf(analysis).to(node, last ? [last] : []);
}

/** A shortest run to the node and on to the given final of each of its calls. */
export function runThrough(analysis: Explored, node: CallNode | ParallelNode, finals: readonly string[]): Run {
  const runs = runsOf(analysis);
  return runs.to(node, runs.through(node, finals));
}

/** A shortest run to the node, and on by the given arrows, with a line for each call or `each` that they pass. */
export function runAlong(analysis: Explored, node: Node, arrows: readonly Arrow[]): Run {
  return runsOf(analysis).to(node, stepsAlong(node, arrows));
}

/** Why an `each` can end although no dialogue has. */
export function skipNote(each: EachNode): string {
  return leastSize(each, each.group) === 0 ? `${printSet(each.group)} is empty` : "every member is dropped";
}

/** Of equally short dialogues, one that leaves the `into` groups empty is the likelier to show a fault. */
function unsortedFirst({ owner, transitions }: ChoiceNode): readonly Transition[] {
  const sorted = ({ to }: Transition): number => Number(to.kind === "end" && to.outcome !== undefined);
  return owner ? transitions.toSorted((a, b) => sorted(a) - sorted(b)) : transitions;
}

class Runs {
  private readonly ways = new Map<Node, Way>();
  /** For each subprotocol that a startable protocol leads to, the way to the nearest call of it. */
  private readonly callers = new Map<Protocol, Way | undefined>();
  /** Spelling out a run costs its length, so after many findings only the end of each is shown. */
  private allowance = 200_000;

  constructor(
    joint: Joint,
    private readonly reachability: Reachability,
  ) {
    this.search(joint);
    const calls = new Heap<{ events: number; callee: Protocol; way?: Way }>((call) => call.events);
    for (const callee of joint.own) if (callee.startable) calls.push({ events: 0, callee });
    for (let call = calls.pop(); call; call = calls.pop()) {
      if (this.callers.has(call.callee)) continue;
      this.callers.set(call.callee, call.way);
      for (const node of call.callee.nodes) {
        const way = this.ways.get(node);
        if (way && node.kind === "call") calls.push({ events: call.events + way.events, callee: node.callee, way });
      }
    }
  }

  through(node: CallNode | ParallelNode, names: readonly string[]): RunStep[] {
    const calls = node.kind === "call" ? [node] : node.branches;
    const finals = calls.flatMap(({ callee }, index) => callee.finals.find(({ name }) => name === names[index]) ?? []);
    const inside = finals.flatMap((final) => this.ways.get(final) ?? []);
    return this.calls(node, inside, 0);
  }

  to(node: Node, last: readonly RunStep[]): Run {
    // Built from the end, with depths relative to the node's until the start is known.
    const reversed = last.toReversed();
    let depth = 0;
    let root = node.protocol;
    let way = this.ways.get(node);
    for (;;) {
      for (; way?.previous; way = way.previous) {
        if (--this.allowance < 0 && reversed.length >= closingLines) break;
        reversed.push(...this.move(way, depth).reverse());
      }
      const call = this.callers.get(root);
      if (!way?.previous && !call) break;
      if (way?.previous || !call || (--this.allowance < 0 && reversed.length >= closingLines)) {
        reversed.push({ text: "… earlier steps", span: node.span, depth });
        break;
      }
      reversed.push(stepOf(call.to, undefined, --depth));
      root = call.to.protocol;
      way = call;
    }
    const steps = shorten(reversed.reverse()).map((step) => ({ ...step, depth: step.depth - depth }));
    return { title: `A shortest run of \`${root.name}\` that gets there`, steps };
  }

  /** The lines of a way's last move. */
  private move(way: Way, depth: number): RunStep[] {
    const from = way.previous?.to;
    if (!from || holdsInterrupts(way.to)) return [];
    // A branch of a parallel call is shown by its own call.
    if (from.kind === "parallel" && way.to.owner === from) return [];
    const step = stepOf(from, way.arrow, depth);
    if (from.kind === "choice" || way.to.owner === from) return [step];
    if (from.kind === "each") {
      const [end] = way.inside;
      if (end) return this.moves(end, way.previous, depth);
      return [{ ...step, note: skipNote(from) }];
    }
    return this.calls(from, way.inside, depth);
  }

  private calls(from: Node, inside: readonly Way[], depth: number): RunStep[] {
    const calls = from.kind === "parallel" ? from.branches : [from];
    return inside.flatMap((inner, index) => {
      const call = calls[index] ?? from;
      const opening = stepOf(call, undefined, depth);
      const text = inner.to.kind === "final" ? `${inner.to.protocol.name} ends in ${inner.to.name}` : "";
      if (inner.lines <= maxInnerLines) {
        return [opening, ...this.moves(inner, undefined, depth + 1), { text, span: inner.to.span, depth }];
      }
      const events = Number.isSafeInteger(inner.events) ? printCount(inner.events, "event") : "very many events";
      return [{ ...opening, note: `${text} after ${events}` }];
    });
  }

  private moves(last: Way, first: Way | undefined, depth: number): RunStep[] {
    const steps: RunStep[] = [];
    for (let way: Way | undefined = last; way && way !== first; way = way.previous)
      steps.unshift(...this.move(way, depth));
    return steps;
  }

  /** Knuth's generalisation of Dijkstra's search: a move over a call is relaxed once all its parts are settled. */
  private search(joint: Joint): void {
    const { ways, reachability } = this;
    const heap = new Heap<Way>((way) => way.events);
    const finals = new Map(joint.protocols.map((protocol) => [protocol, new Map<string, Way>()]));
    const callers = new Map(joint.protocols.map((protocol) => [protocol, new Array<CallNode>()]));
    const relax = (previous: Way, arrow: Arrow, inside: readonly Way[] = [], start?: Way): void => {
      if (ways.has(arrow.to)) return;
      let events = previous.events + Number(isTransition(arrow));
      let lines = previous.lines + 1;
      for (const inner of inside) {
        events += start ? inner.events - Math.min(start.events, Number.MAX_VALUE) : inner.events;
        lines += (start ? inner.lines - Math.min(start.lines, Number.MAX_VALUE) : inner.lines) + 1;
      }
      heap.push({ to: arrow.to, events, lines, previous, arrow, inside });
    };
    const leave = (call: CallNode, final: FinalNode): void => {
      const [way, inner, exit] = [ways.get(call), ways.get(final), call.exits.get(final.name)];
      if (way && inner && exit) relax(way, exit, [inner]);
    };
    const join = ({ owner }: EndNode, end: Way): void => {
      const way = ways.get(owner);
      if (!way) return;
      if (owner.kind === "each") return relax(way, owner.next, [end], way);
      for (const [index, tuple] of reachability.selection(owner).selected) {
        const line = owner.lines[index];
        if (!line || ways.has(line.arrow.to)) continue;
        const inside = owner.branches.flatMap(({ callee }, i) => finals.get(callee)?.get(tuple[i] ?? "") ?? []);
        if (inside.length === tuple.length) relax(way, line.arrow, inside);
      }
    };
    const ending = new Set<Node>(
      [...reachability.reached].flatMap((node) => (node.kind === "end" ? [node.owner] : [])),
    );
    const enter = (each: EachNode, way: Way): void => {
      relax(way, each.dialogue);
      // A run in which everyone is dropped is short, but misleads where a dialogue can end.
      if (canSkip(each) && (!ending.has(each) || leastSize(each, each.group) === 0)) relax(way, each.next);
    };

    for (const { entry } of joint.protocols) {
      heap.push({ to: entry.to, events: 0, lines: 0, previous: undefined, arrow: entry, inside: [] });
    }
    for (let way = heap.pop(); way; way = heap.pop()) {
      const node = way.to;
      if (ways.has(node)) continue;
      ways.set(node, way);
      const interrupts = toInterrupts(node);
      if (interrupts) relax(way, interrupts);
      if (node.kind === "choice") for (const transition of unsortedFirst(node)) relax(way, transition);
      else if (node.kind === "each") enter(node, way);
      else if (node.kind === "parallel") for (const to of node.branches) relax(way, { to, starts: [] });
      else if (node.kind === "end") join(node, way);
      else if (node.kind === "call") {
        callers.get(node.callee)?.push(node);
        for (const final of node.callee.finals) leave(node, final);
      } else {
        finals.get(node.protocol)?.set(node.name, way);
        for (const call of callers.get(node.protocol) ?? []) leave(call, node);
      }
    }
  }
}
