// The graph of one protocol as written, whether or not its calls can return, and dataflow over it.
import type { AgentSet, Arrow, ChoiceNode, Event, Node, Protocol, Region, Transition } from "./model.js";
import type { Word } from "../syntax/tree.js";

export function isTransition(arrow: Arrow): arrow is Transition {
  return "event" in arrow;
}

export function transitionsOf(protocols: readonly Protocol[]): Transition[] {
  return protocols.flatMap(({ nodes }) => nodes.flatMap((node) => (node.kind === "choice" ? node.transitions : [])));
}

/** Those of the protocols that are `wanted`, or can come to call one that is. */
export function withCallers(protocols: readonly Protocol[], wanted: (protocol: Protocol) => boolean): Set<Protocol> {
  const callers = new Map(protocols.map((protocol) => [protocol, new Array<Protocol>()]));
  for (const caller of protocols)
    for (const node of caller.nodes) if (node.kind === "call") callers.get(node.callee)?.push(caller);
  const found = new Set(protocols.filter(wanted));
  for (const protocol of found) for (const caller of callers.get(protocol) ?? []) found.add(caller);
  return found;
}

/** Whether the node's transitions are the interrupts of its region. */
export function holdsInterrupts(
  node: Node,
): node is ChoiceNode & { readonly interrupts: true; readonly region: Region } {
  return node.kind === "choice" && node.interrupts === true;
}

const interruptArrows = new WeakMap<Node, Arrow>();

/** The way, with no event, to the interrupts of the node's innermost region; from those, to the next region's. */
export function toInterrupts(node: Node): Arrow | undefined {
  const region = holdsInterrupts(node) ? node.region.parent : node.region;
  const to = region && node.protocol.interrupts.get(region);
  if (!to) return undefined;
  const arrow = interruptArrows.get(to) ?? { to, starts: [] };
  interruptArrows.set(to, arrow);
  return arrow;
}

/** Every way on from a node, with `toInterrupts` last. */
export function arrowsOf(node: Node): readonly Arrow[] {
  const interrupts = toInterrupts(node);
  return interrupts ? [...ordinaryArrowsOf(node), interrupts] : ordinaryArrowsOf(node);
}

/** The node's own ways on. An `each` and a parallel call lead both into their parts and past them. */
export function ordinaryArrowsOf(node: Node): readonly Arrow[] {
  switch (node.kind) {
    case "choice":
      return node.transitions;
    case "call":
      return [...node.exits.values()];
    case "each":
      return [node.dialogue, node.next];
    case "parallel":
      return [...node.branches.map((to) => ({ to, starts: [] })), ...node.lines.map((line) => line.arrow)];
    default:
      return [];
  }
}

/** An `any`, `one`, `some` or `new`. */
export interface Binder {
  readonly word: Word;
  /** Undefined for `new`. */
  readonly from: AgentSet | undefined;
  /** The least size of a group; undefined for one agent. */
  readonly size: number | undefined;
}

/** The names that an event binds, in order. */
export function bindersOf(event: Event): Binder[] {
  const binders: Binder[] = event.anyOf ? [{ word: event.sender, from: event.anyOf, size: undefined }] : [];
  for (const act of event.acts) {
    if (act.kind === "pick") binders.push({ word: act.pick.name, from: act.pick.from, size: act.pick.size });
  }
  return binders;
}

/** The events written in the dialogue that starts at `node`. */
export function dialogueEvents(node: Node): Event[] {
  if (node.kind !== "choice") return [];
  return node.transitions.flatMap(({ event, to }) => [event, ...dialogueEvents(to)]);
}

export interface Flow<Fact> {
  readonly start: Fact;
  across(arrow: Arrow, from: Node, fact: Fact): Fact;
  /** What holds where two paths meet. Returns `known` itself if `arriving` changes nothing. */
  meet(known: Fact, arriving: Fact, at: Node): Fact;
}

/** The fixed point of a forward analysis, by node index; undefined where no path leads. */
export function solve<Fact>(protocol: Protocol, flow: Flow<Fact>): (Fact | undefined)[] {
  // Always working on the earliest node that has changed settles a node's predecessors before the node.
  const order = reversePostorder(protocol.entry.to);
  const ranks = new Int32Array(protocol.nodes.length);
  order.forEach((node, rank) => (ranks[node.index] = rank));
  const facts = protocol.nodes.map((): Fact | undefined => undefined);
  const changed = new Uint8Array(order.length);
  facts[protocol.entry.to.index] = flow.start;
  changed[0] = 1;
  for (let rank = 0; rank >= 0; rank = changed.indexOf(1, rank)) {
    changed[rank] = 0;
    const node = order[rank];
    const fact = node && facts[node.index];
    if (!node || fact === undefined) continue;
    for (const arrow of arrowsOf(node)) {
      const known = facts[arrow.to.index];
      const arriving = flow.across(arrow, node, fact);
      const met = known === undefined ? arriving : flow.meet(known, arriving, arrow.to);
      if (met === known) continue;
      const next = ranks[arrow.to.index] ?? 0;
      facts[arrow.to.index] = met;
      changed[next] = 1;
      rank = Math.min(rank, next);
    }
  }
  return facts;
}

function reversePostorder(root: Node): Node[] {
  const order: Node[] = [];
  const seen = new Set([root]);
  const stack = [{ node: root, arrows: arrowsOf(root), next: 0 }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const node = top.arrows[top.next++]?.to;
    if (!node) {
      order.push(top.node);
      stack.pop();
    } else if (!seen.has(node)) {
      seen.add(node);
      stack.push({ node, arrows: arrowsOf(node), next: 0 });
    }
  }
  return order.reverse();
}

/** Whether it is an `each … within`. */
export function hasDeadline(node: Node | undefined): boolean {
  return node?.kind === "each" && node.within !== undefined;
}

export function hasNotices(protocols: Iterable<Protocol>): boolean {
  return transitionsOf([...protocols]).some(({ notices }) => notices.length > 0);
}

export function calleesOf(nodes: readonly Node[]): Protocol[] {
  return nodes.flatMap((node) => (node.kind === "call" ? [node.callee] : []));
}
