// Notices that are events of their own, where no written event can carry them: next to a call or an `each`, or as a region begins or ends.
import { copyProtocols } from "../joint/copy.js";
import type { Writable } from "../joint/draft.js";
import { arrowsOf, bindersOf, hasDeadline, isTransition } from "../joint/graph.js";
import { namesOf } from "../joint/liveness.js";
import type { Arrow, ChoiceNode, Event, Node, Protocol, State, Transition } from "../joint/model.js";
import { eventKey } from "../joint/print.js";
import { withCallees } from "../joint/properties.js";
import { crossing, regionsOf } from "../joint/regions.js";
import { around } from "../joint/states.js";
import { Heard, type Module, type Position, type Step } from "../projection/position.js";
import { compareText } from "./order.js";
import { withDroppedAgents } from "./recipients.js";

/** A place for one, in the written chart. */
export interface OwnEvent {
  /** The call, `each` or parallel call, unless the event `follows` something else. */
  readonly node: Node;
  /** Where the run goes on after it. With none, the event comes before the node, or it `opensDialogues`. */
  readonly next: Node | undefined;
  readonly sender: string;
  /** A written event out of the node, or the start of the protocol, which begins at the node. */
  readonly follows?: Event | "start";
}

/**
 * With a deadline, the event is the first of each dialogue. Before the `each`, a member that has died would hold it up
 * and have the conversation abandoned, where the author meant it to be dropped.
 */
export function opensDialogues({ node, next }: OwnEvent): boolean {
  return !next && hasDeadline(node);
}

/** Every place that has a sender, in the order of `ranks`. */
export function placesForOwnEvents(modules: readonly Module[], ranks: ReadonlyMap<Node, number>): OwnEvent[] {
  const dropped = withDroppedAgents(modules);
  const positions = new Map<Node, Position[]>();
  for (const position of modules.flatMap((module) => module.positions)) {
    const { node } = position;
    if (node.named && node.kind !== "choice" && !position.pending && !positions.get(node)?.push(position))
      positions.set(node, [position]);
  }
  const rank = (node: Node): number => ranks.get(node) ?? 0;
  return [...positions]
    .sort(([a], [b]) => rank(a) - rank(b))
    .flatMap(([node, here]): OwnEvent[] => {
      const hub = node.kind === "each" || node.kind === "parallel" ? node.hub : undefined;
      const sender = hub ?? senderAfterCall(node, here, dropped);
      if (sender === undefined) return [];
      const arrows = here
        .flatMap(stepsPast)
        .map(({ to, arrow }) => (typeof to.pending === "object" ? to.pending : arrow));
      const after = [...new Set(arrows.flatMap(({ to }) => (to.owner ? [] : to)))].sort((a, b) => rank(a) - rank(b));
      return [...(hub === undefined ? [] : [undefined]), ...after].map((next) => {
        const [keeper] = arrows.flatMap((arrow) => (arrow.to === next ? (keeperAcross(node, arrow) ?? []) : []));
        return { node, next, sender: keeper ?? sender };
      });
    });
}

/** The keeper of the regions that the arrow enters or, if there are none, of those that it leaves. */
export function keeperAcross(from: Node | undefined, arrow: Arrow): string | undefined {
  const { leaves, enters } = crossing(from, arrow);
  return (enters[0] ?? leaves[0])?.keeper.text;
}

function stepsPast({ steps }: Position): Step[] {
  return steps.filter(({ kind, interrupt }) => kind !== "open" && !interrupt);
}

/** One agent that is sure to be in the call. One that is in every last event needs no notice itself, and so comes first. */
function senderAfterCall(node: Node, here: readonly Position[], dropped: ReadonlySet<Module>): string | undefined {
  const passed = node.kind === "call" ? node.invoke.arguments.flatMap(namesOf) : [];
  const seatsOf = (name: string): Position[] => here.filter(({ seat }) => seat.names.has(name));
  const stays = (at: Position): boolean =>
    at.callee !== undefined && !dropped.has(at.module) && stepsPast(at).every(({ to }) => !to.dropped);
  const hearsLast = ({ steps }: Position): boolean => steps.every(({ via }) => !((via?.heard ?? 0) & Heard.nothing));
  const able = passed.filter((name) => node.names.get(name) === "one" && seatsOf(name).every(stays)).sort(compareText);
  return able.find((name) => seatsOf(name).every(hearsLast)) ?? able[0];
}

export interface Extended {
  readonly root: Protocol;
  /** What each node stands for: a written one, or an event of notices. */
  readonly origins: ReadonlyMap<Node, Node | OwnEvent>;
}

/** A copy of the protocol and its callees with those events, which have no notices yet. */
export function withOwnEvents(written: Protocol, events: readonly OwnEvent[]): Extended {
  const copies = copyProtocols(withCallees([written]));
  const origins = new Map<Node, Node | OwnEvent>();
  for (const [{ nodes }, copy] of copies) copy.nodes.forEach((node, index) => origins.set(node, nodes[index] ?? node));
  const copyOf = (node: Node): Node => copies.get(node.protocol)?.nodes[node.index] ?? node;

  // Those after a node go in first, so that their arrows too are led to an event before the next node.
  for (const event of [...events.filter(({ next }) => next), ...events.filter(({ next }) => !next)]) {
    const protocol = copies.get(event.node.protocol);
    if (!protocol) continue;
    const node = copyOf(event.node);
    const dialogue = node.kind === "each" && opensDialogues(event) ? node.dialogue : undefined;
    const to = dialogue?.to ?? (event.next ? copyOf(event.next) : node);
    const leaves = dialogue !== undefined || event.next !== undefined;
    const all = leaves ? arrowsBefore(event, node) : [protocol.entry, ...protocol.nodes.flatMap(arrowsOf)];
    // Lines that lead to one node can enter different states, and so start different timers.
    const byTimers = new Map<string, ChoiceNode>();
    for (const arrow of new Set<Writable<Arrow>>(all.filter((one) => one.to === to))) {
      // Timers start with the event that tells of the state, and no notice starts one again.
      const starts = leaves ? arrow.starts : [];
      // It is never inside a region that the arrow leaves, or an interrupt could come after the event that has left.
      const entered = leaves ? crossing(event.follows === "start" ? undefined : node, arrow).enters.length : 0;
      const region = regionsOf(to).at(-1 - entered);
      const key = `${starts.map(({ span }) => span.start).join()} ${region?.number}`;
      const added =
        byTimers.get(key) ?? addEvent(protocol, placeOf(event, node, arrow, region), event.sender, { to, starts });
      byTimers.set(key, added);
      origins.set(added, event);
      arrow.to = added;
      if (leaves) arrow.starts = [];
    }
  }
  return { root: copies.get(written) ?? written, origins };
}

/** The arrows out of the node that the event can lie on. */
function arrowsBefore({ follows }: OwnEvent, node: Node): readonly Arrow[] {
  if (follows === "start") return [node.protocol.entry];
  const key = follows && eventKey(follows);
  return arrowsOf(node).filter((arrow) => !follows || (isTransition(arrow) && eventKey(arrow.event) === key));
}

type Place = Pick<Node, "span" | "state" | "region" | "names">;

/** The run is in the state of `node` meanwhile. After a written event, it is where it would be after a `then`. */
function placeOf({ next, follows }: OwnEvent, node: Node, arrow: Arrow, region: Node["region"]): Place {
  if (follows === "start") return { span: node.span, state: undefined, region, names: node.names };
  if (!follows || !isTransition(arrow))
    return { span: node.span, state: node.state, region, names: next ? namesAfter(node) : arrow.to.names };
  const names = new Map(node.names);
  for (const { word, size } of bindersOf(follows)) names.set(word.text, size === undefined ? "one" : "group");
  const state = around(node.state).find((outer) => arrow.staysIn.includes(outer));
  return { span: follows.span, state, region, names };
}

function addEvent(protocol: Writable<Protocol>, place: Place, sender: string, arrow: Arrow): ChoiceNode {
  const { span, state } = place;
  const transitions: Transition[] = [];
  const from: ChoiceNode = {
    kind: "choice",
    protocol,
    index: protocol.nodes.length,
    ...place,
    named: false,
    owner: arrow.to.owner,
    transitions,
  };
  const holders = new Set<State>(around(arrow.to.state));
  transitions.push({
    ...arrow,
    from,
    declaration: undefined,
    trigger: undefined,
    event: { span, sender: { text: sender, span }, anyOf: undefined, acts: [] },
    staysIn: around(state).filter((outer) => holders.has(outer)),
    notices: [],
  });
  protocol.nodes = [...protocol.nodes, from];
  return from;
}

function namesAfter(node: Node): Node["names"] {
  if (node.kind !== "each") return node.names;
  const names = new Map(node.names);
  names.delete(node.member);
  for (const into of node.intos) names.set(into, "group");
  return names;
}
