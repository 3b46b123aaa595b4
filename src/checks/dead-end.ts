// A state in which, for some group sizes or for all, nobody can do anything.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { ChoiceNode, Transition } from "../joint/model.js";
import { describeNode, printCount } from "../joint/print.js";
import { printSet } from "../joint/sets.js";
import { runTo } from "../reachability/runs.js";
import { shortageOf } from "../reachability/sizes.js";
import { canStick } from "../reachability/termination.js";
import type { Analysis } from "./analysis.js";

export function* deadEnd(analysis: Analysis): Iterable<Diagnostic> {
  for (const node of analysis.reachability.reached) {
    // A step of `then` that lacks members is `too-few`.
    if (node.kind !== "choice" || (!node.named && !node.owner) || !canStick(node, analysis.reachability)) continue;
    const words = node.transitions.length === 0 ? empty(node) : disabled(node);
    yield { code: "dead-end", span: node.span, runs: [runTo(analysis, node)], ...words };
  }
}

type Words = Pick<Diagnostic, "message" | "help" | "related" | "repairs">;

function empty({ state, owner, region }: ChoiceNode): Words {
  if (owner || !state) {
    return {
      message: `The dialogue in state \`${state?.name}\` has no branch, so it cannot end.`,
      help: "Add a branch. A dialogue of one event needs no `then { }`.",
    };
  }
  const { name, parent, declaration } = state;
  const help = `Add a transition, or declare \`final ${name}\` instead if the protocol ends here.`;
  const edit = { span: declaration.span, text: `final ${name}` };
  return {
    message: `State \`${name}\` has no transition, so a run that enters it is stuck${region ? " unless an agent fails" : ""}.`,
    help: "Add a transition. If the protocol ends here, lead to a `final` instead.",
    repairs:
      parent || region || declaration.initial ? [] : [{ title: `Make \`${name}\` a final`, help, edits: [edit] }],
  };
}

function disabled(node: ChoiceNode): Words {
  const guarded = node.transitions.find(({ trigger }) => trigger?.kind === "when");
  const closed = node.transitions.some(({ trigger }) => trigger?.kind === "otherwise");
  return {
    message: `For some group sizes, no transition of ${describeNode(node)} may be enabled.`,
    related: node.transitions.slice(0, 8).flatMap(obstacle),
    help:
      guarded && !closed
        ? `Add \`otherwise: ${guarded.event.anyOf ? "" : `${guarded.event.sender.text} `}… -> …\`. Tests count as exhaustive only with it.`
        : "Add a transition that needs no members, or make sure of them: raise the group's least size, or test `count(…)` on the way here.",
  };
}

function obstacle(transition: Transition): NonNullable<Diagnostic["related"]> {
  if (transition.trigger?.kind === "when") return [{ span: transition.trigger.span, message: "this may not hold" }];
  const shortage = shortageOf(transition);
  if (!shortage) return [];
  const { binder, needed, least } = shortage;
  const supply = least === 0 ? "none" : `only ${least}`;
  const message = `this needs ${printCount(needed, "member")}, and \`${printSet(binder.from)}\` may have ${supply} to offer`;
  return [{ span: binder.from.span, message }];
}
