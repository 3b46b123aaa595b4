// Copies the notices that the compiler chose into plain data, which is all that the reference takes from it.
import type { Arrow, Joint, Node, Transition } from "../../src/joint/model.js";
import { JOIN } from "../reference/chart.js";
import {
  eventWay,
  exitWay,
  INTO_DIALOGUE,
  START,
  type Added,
  type Completion,
  type OwnNotice,
} from "../reference/notices.js";

/** The one transition of a node that only sends a notice. */
export function ownNoticeAt(node: Node): Transition | undefined {
  return node.kind === "choice" ? node.transitions.find(({ event }) => event.acts.length === 0) : undefined;
}

/** The notices of their own that an arrow leads through, and the written node behind them. */
export function behind({ to }: Arrow): { own: Transition[]; node: Node } {
  const own: Transition[] = [];
  for (let next; (next = ownNoticeAt(to)); to = next.to) own.push(next);
  return { own, node: to };
}

/** By the keys that the reference has for them. */
export function exitsOf(node: Node): [string, Arrow][] {
  if (node.kind === "call") return [...node.exits];
  if (node.kind === "parallel") return node.lines.map(({ arrow }, at) => [`${at}`, arrow]);
  return node.kind === "each" ? [[JOIN, node.next]] : [];
}

/** `noticesOf` can give a transition other notices than it has. */
export function completionOf(joint: Joint, noticesOf = (transition: Transition) => transition.notices): Completion {
  const protocols = [...new Set([...joint.own, ...joint.protocols])];
  const plain = (transition: Transition) => noticesOf(transition).map(({ to, label }) => ({ to, label }));
  return protocols.map(({ name, declaration, entry, nodes }) => {
    const ways: Record<string, Added> = {};
    const add = (way: string, arrow: Arrow, notices: Added["notices"] = []) => {
      const { own, node } = behind(arrow);
      const following = own.map((transition): OwnNotice => {
        const { event, from, starts } = transition;
        const isSplit = node.kind === "each" || node.kind === "parallel";
        const onArrival = from.owner !== undefined || (isSplit && from.state === node.state && starts.length === 0);
        return { from: event.sender.text, notices: plain(transition), onArrival };
      });
      if (notices.length + following.length > 0) ways[way] = { notices, following };
    };
    add(START, entry);
    for (const node of nodes) {
      if (node.named) for (const [exit, arrow] of exitsOf(node)) add(exitWay(node.state!.name, exit), arrow);
      if (node.kind === "each") add(exitWay(node.state!.name, INTO_DIALOGUE), node.dialogue);
      if (node.kind !== "choice" || !(node.named || node.owner || node.interrupts) || ownNoticeAt(node)) continue;
      const state = node.named && !node.interrupts ? node.state!.name : undefined;
      for (const first of node.transitions) {
        add(eventWay(first.event.span.start, state), first, plain(first));
        // Transitions that differ only in their trigger share the steps of `then`, so each is followed on its own.
        let step = first;
        for (const { span } of first.declaration && "events" in first.declaration
          ? first.declaration.events.slice(1)
          : []) {
          step = (behind(step).node as Transition["from"]).transitions[0]!;
          add(eventWay(span.start, step.from.region?.state.name), step, plain(step));
        }
      }
    }
    const calls = nodes.filter((node) => node.kind === "call");
    const callees = calls.map(({ invoke, callee }) => [invoke.span.start, protocols.indexOf(callee)]);
    return { protocol: declaration.name.text, shownAs: name, ways, callees: Object.fromEntries(callees) };
  });
}
