// A transition that a parent has above a call or an `each` is often meant to interrupt it.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Event, Protocol, State } from "../joint/model.js";
import type * as tree from "../syntax/tree.js";

/** If one of the events begins such a transition, the finding's help says so, whichever repair comes to give it. */
export function withInterruptAdvice(finding: Diagnostic, { states }: Protocol, events: readonly Event[]): Diagnostic {
  const isOne = ({ trigger, events: [first] }: tree.Transition): boolean =>
    (trigger?.kind ?? "after") === "after" &&
    events.some(({ span, anyOf }) => !anyOf && span.start === first?.span.start);
  for (const state of states) {
    const { kind } = state.declaration.body;
    const parent = kind === "choice" ? undefined : ancestorWith(state, isOne);
    if (!parent) continue;
    const advice =
      `A transition of \`${parent.name}\` does not apply inside the ${kind === "call" ? "call" : "`each`"} in \`${state.name}\`, with notices or without. ` +
      "To let it come at any point, there too, write `interrupt` before it.";
    const added = (help = ""): string => `${help} ${advice}`.trimStart();
    const repairs = finding.repairs?.map((repair) => ({ ...repair, help: added(repair.help) }));
    return { ...finding, help: added(finding.help), ...(repairs && { repairs }) };
  }
  return finding;
}

function ancestorWith({ parent }: State, isOne: (transition: tree.Transition) => boolean): State | undefined {
  if (!parent) return undefined;
  const { body } = parent.declaration;
  return body.kind === "choice" && body.transitions.some(isOne) ? parent : ancestorWith(parent, isOne);
}
