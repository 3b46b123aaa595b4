// A parent's transition applies only in the plain states below it, and so may never be taken, or not in time.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Repair } from "../diagnostics/repair.js";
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
        else if (transition.trigger?.kind === "after" && busy.length > 0)
          yield late(transition, transition.trigger, parent, busy);
      }
    }
  }
}

function nowhere(transition: tree.Transition, parent: State, inside: readonly Node[]): Diagnostic {
  const { span } = transition;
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
      : "To let it end the call or the dialogues, make it an `interrupt`. Or write it in the plain states of the protocol that is called, or as a branch of the dialogue.",
    repairs: overridden ? [] : asInterrupt(transition, parent),
  };
}

function late(transition: tree.Transition, { span }: tree.Trigger, parent: State, busy: readonly Node[]): Diagnostic {
  const names = busy.map(({ state }) => state?.name ?? "");
  return {
    code: "dead-transition",
    span,
    message: `This timer of \`${parent.name}\` cannot fire while the run is in ${printList(names, "or")}, however long that takes.`,
    related: busy.slice(0, 8).map((node) => ({ span: node.span, message: cannotInterrupt(node) })),
    repairs: asInterrupt(transition, parent),
    help: `Make it an \`interrupt\`, which can come at any point. Or move ${printList(names)} out of \`${parent.name}\`, and limit the time there with an \`after\` in the protocol that is called, or with \`within\` on an \`each\`.`,
  };
}

function asInterrupt({ span }: tree.Transition, { name }: State): Repair[] {
  const help = `Write \`interrupt\` before it. It can then come at any point of \`${name}\`, and ends the calls and dialogues there.`;
  return [{ title: "Make it an interrupt", help, edits: [{ span: { ...span, end: span.start }, text: "interrupt " }] }];
}

function cannotInterrupt({ kind }: Node): string {
  return `an ordinary transition does not interrupt ${kind === "each" ? "an `each`" : "a call"}`;
}
