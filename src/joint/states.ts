// Declares the states and finals of a protocol, and checks that every level has one initial state.
import type * as tree from "../syntax/tree.js";
import type { Draft } from "./draft.js";
import type { FinalNode, State } from "./model.js";

export function childrenOf(state: State): readonly tree.State[] {
  return state.declaration.body.kind === "choice" ? state.declaration.body.states : [];
}

/** The state and those that contain it, innermost first. */
export function around(state: State | undefined): State[] {
  const states: State[] = [];
  for (let next = state; next; next = next.parent) states.push(next);
  return states;
}

/** Returns the initial child of each state that has children, and that of the protocol under `undefined`. */
export function declareStates(draft: Draft): Map<State | undefined, State> {
  const { declaration, scope } = draft;
  const initials = new Map<State | undefined, State>();
  const pending: State[] = [];
  const open = (children: readonly tree.State[], parent: State | undefined): void => {
    const states = children.map((child) => ({ name: child.name.text, declaration: child, parent, among: child.among }));
    const initial = initialOf(states, parent?.declaration.name ?? declaration.name, draft);
    if (initial) initials.set(parent, initial);
    for (const state of states.reverse()) pending.push(state);
  };
  open(declaration.states, undefined);
  for (let state = pending.pop(); state; state = pending.pop()) {
    draft.states.push(state);
    if (childrenOf(state).length > 0) open(childrenOf(state), state);
  }

  const targets = [...draft.states, ...draft.finals];
  targets.sort((a, b) => a.declaration.name.span.start - b.declaration.name.span.start);
  for (const target of targets) {
    const first = draft.targets.get(target.name);
    if (!first) draft.targets.set(target.name, target);
    else {
      const message = `\`${declaration.name.text}\` already has a ${"kind" in first ? "final" : "state"} \`${target.name}\`.`;
      const help = "Rename one of them: all the states and finals of a protocol, nested or not, need different names.";
      scope.report.duplicate(target.declaration.name, first.declaration.name, message, help);
      draft.whole = false;
    }
  }
  return initials;
}

export function declareFinals(draft: Draft): void {
  for (const declaration of draft.declaration.finals) {
    const { text, span } = declaration.name;
    const place = draft.place(span, undefined, true);
    draft.finals.push(draft.add<FinalNode>({ kind: "final", ...place, name: text, declaration }));
  }
}

function initialOf(states: readonly State[], holder: tree.Word, draft: Draft): State | undefined {
  const { report } = draft.scope;
  const [initial, ...others] = states.filter((state) => state.declaration.initial);
  const [first] = states;
  if (!initial || others.length > 0) draft.whole = false;
  if (!first) {
    report.invalid(holder.span, `\`${holder.text}\` has no state.`, "Add one: `initial state Start { … }`.");
  } else if (!initial) {
    const { source, start } = first.declaration.span;
    report.invalid(
      holder.span,
      `No state directly inside \`${holder.text}\` is \`initial\`.`,
      `Write \`initial\` before the state in which \`${holder.text}\` begins.`,
      { fix: { title: `Make \`${first.name}\` initial`, span: { source, start, end: start }, text: "initial " } },
    );
  } else {
    for (const other of others) {
      report.invalid(
        other.declaration.name.span,
        `\`${holder.text}\` cannot begin in both \`${initial.name}\` and \`${other.name}\`.`,
        "Keep `initial` on one of them.",
        { related: [{ span: initial.declaration.name.span, message: "the first initial state" }] },
      );
    }
  }
  return initial ?? first;
}
