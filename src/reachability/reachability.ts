// What a run can reach, guards aside. A call is summed up by the finals that its callee can reach.
import { arrowsOf, toInterrupts } from "../joint/graph.js";
import type {
  Arrow,
  CallNode,
  EachNode,
  Joint,
  Node,
  ParallelNode,
  Protocol,
  State,
  Transition,
} from "../joint/model.js";
import { hasAtLeast } from "./sizes.js";
import { selectLines, type Selection } from "./tuples.js";

export interface Reachability {
  /** The nodes that can be reached from the entry of their own protocol, those of dialogues and branches too. */
  readonly reached: ReadonlySet<Node>;
  /** The ways on from a node, within its protocol, that can be taken. A parallel call's are its lines. In a region, one leads to its interrupts. */
  arrows(node: Node): readonly Arrow[];
  /** The names of the finals that a run of the protocol can end in. */
  finals(protocol: Protocol): ReadonlySet<string>;
  /** Which lines of a reached parallel call are taken, and a tuple that has none. */
  selection(node: ParallelNode): Selection;
}

const noSelection: Selection = { selected: new Map(), missing: undefined };

/** Whether the `each` can be over although no dialogue is. */
export function canSkip(each: EachNode): boolean {
  return each.within !== undefined || !hasAtLeast(each, each.group, 1);
}

export function reachability(
  joint: Pick<Joint, "protocols">,
  mayTake: (transition: Transition) => boolean = () => true,
): Reachability {
  return explore(joint, mayTake);
}

/** For each protocol, the finals that it can reach with no event. */
export function silentFinals(joint: Joint): (protocol: Protocol) => ReadonlySet<string> {
  const silent = explore(joint, () => false);
  return (protocol) => silent.finals(protocol);
}

function explore(joint: Pick<Joint, "protocols">, mayTake: (transition: Transition) => boolean): Reachability {
  const reached = new Set<Node>();
  const pending: Node[] = [];
  const taken = new Map<Node, Set<Arrow>>();
  const selections = new Map<ParallelNode, Selection>();
  const summaries = new Map(
    joint.protocols.map((p) => [p, { finals: new Set<string>(), callers: new Array<CallNode>() }]),
  );
  // Matching tuples and counting members cost more than the rest, so they wait until nothing else is left to do.
  const waiting = new Set<EachNode | ParallelNode>();

  const finals = (protocol: Protocol): ReadonlySet<string> => summaries.get(protocol)?.finals ?? new Set();
  const reach = (node: Node): void => {
    if (!reached.has(node)) pending.push(node);
    reached.add(node);
  };
  const take = (from: Node, arrow: Arrow | undefined): void => {
    if (!arrow) return;
    taken.set(from, (taken.get(from) ?? new Set<Arrow>()).add(arrow));
    reach(arrow.to);
  };

  const visit = (node: Node): void => {
    take(node, toInterrupts(node));
    switch (node.kind) {
      case "choice":
        for (const transition of node.transitions) if (mayTake(transition)) reach(transition.to);
        break;
      case "call":
        summaries.get(node.callee)?.callers.push(node);
        for (const final of finals(node.callee)) take(node, node.exits.get(final));
        break;
      case "final":
        summaries.get(node.protocol)?.finals.add(node.name);
        for (const call of summaries.get(node.protocol)?.callers ?? []) take(call, call.exits.get(node.name));
        break;
      case "each":
        take(node, node.dialogue);
        waiting.add(node);
        break;
      case "parallel":
        node.branches.forEach(reach);
        break;
      case "end":
        if (node.owner.kind === "each") take(node.owner, node.owner.next);
        else waiting.add(node.owner);
    }
  };
  const resume = (node: EachNode | ParallelNode): void => {
    if (node.kind === "each") {
      if (!taken.get(node)?.has(node.next) && canSkip(node)) take(node, node.next);
      return;
    }
    const endings = node.branches.map(({ callee }) => finals(callee));
    const selection = selectLines(node, endings);
    selections.set(node, selection);
    for (const line of selection.selected.keys()) take(node, node.lines[line]?.arrow);
  };

  for (const { entry } of joint.protocols) reach(entry.to);
  while (pending.length > 0) {
    for (let node = pending.pop(); node; node = pending.pop()) visit(node);
    waiting.forEach(resume);
    waiting.clear();
  }

  const arrows = new Map([...taken].map(([node, set]) => [node, [...set]]));
  return {
    reached,
    arrows: (node) => (node.kind === "choice" ? arrowsOf(node) : (arrows.get(node) ?? [])),
    finals,
    selection: (node) => selections.get(node) ?? noSelection,
  };
}

/** The named states of the protocol that some run is in. */
export function enteredStates(protocol: Protocol, { reached }: Reachability): ReadonlySet<State> {
  const entered = new Set<State>();
  for (const node of protocol.nodes) {
    if (!reached.has(node)) continue;
    for (let state = node.state; state && !entered.has(state); state = state.parent) entered.add(state);
  }
  return entered;
}
