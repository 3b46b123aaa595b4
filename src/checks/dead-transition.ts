// A parent's transition applies only in the plain states below it, and so may never be taken, or not in time.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type * as tree from "../syntax/tree.js";
import type { Node, State } from "../joint/model.js";
import { printList } from "../joint/print.js";
import { around } from "../joint/states.js";
import type { Analysis } from "./analysis.js";

export function* deadTransition({ joint, reachability }: Analysis): Iterable<Diagnostic> {
  for (const { nodes } of joint.own) {
    const below = new Map<State, Node[]>();
    for (const node of nodes)
      for (const parent of node.named ? around(node.state?.parent) : [])
        if (!below.get(parent)?.push(node)) below.set(parent, [node]);
    for (const [parent, inside] of below) {
      const { body } = parent.declaration;
      const reached = inside.filter((node) => reachability.reached.has(node));
      if (body.kind !== "choice" || reached.length === 0) continue;
      const offered = inside.flatMap((node) => (node.kind === "choice" ? node.transitions : []));
      const applied = new Set(offered.map(({ declaration }) => declaration));
      const busy = reached.filter(({ kind }) => kind !== "choice");
      for (const transition of body.transitions) {
        if (!applied.has(transition)) yield nowhere(transition, parent, inside);
        else if (transition.trigger?.kind === "after" && busy.length > 0) yield late(transition.trigger, parent, busy);
      }
    }
  }
}

function nowhere({ span }: tree.Transition, parent: State, inside: readonly Node[]): Diagnostic {
  const overridden = inside.every(({ kind }) => kind === "choice");
  return {
    code: "dead-transition",
    span,
    message: `This transition applies in no state below \`${parent.name}\`, so it is never taken.`,
    related: inside.slice(0, 8).map((node) => ({
      span: node.span,
      message: node.kind === "choice" ? "here one with the same first event replaces it" : cannotInterrupt(node),
    })),
    help: overridden
      ? "Remove it, or remove the transitions that replace it."
      : "Write it in the plain states of the protocol that is called, or as a branch of the dialogue. Or remove it.",
  };
}

function late({ span }: tree.Trigger, parent: State, busy: readonly Node[]): Diagnostic {
  const names = busy.map(({ state }) => state?.name ?? "");
  return {
    code: "dead-transition",
    span,
    message: `This timer of \`${parent.name}\` cannot fire while the run is in ${printList(names, "or")}, however long that takes.`,
    related: busy.slice(0, 8).map((node) => ({ span: node.span, message: cannotInterrupt(node) })),
    help: `Move ${printList(names)} out of \`${parent.name}\`, and limit the time there with an \`after\` in the protocol that is called, or with \`within\` on an \`each\`.`,
  };
}

function cannotInterrupt({ kind }: Node): string {
  return `a parent's transition does not interrupt ${kind === "each" ? "an `each`" : "a call"}`;
}
