// Differences in what can happen at the nodes that two versions share.
import type { Span } from "../diagnostics/source.js";
import type { Node, State, Transition } from "../joint/model.js";
import { describeNode, printDuration, printEach, printInvoke, printList, printTransition } from "../joint/print.js";
import { setKey } from "../joint/sets.js";
import { around } from "../joint/states.js";
import { capitalised } from "../projection/naming.js";
import { nameOf, printPattern, type Alignment, type Lone } from "./alignment.js";
import { both, breaking, differ, type Difference, type Pair } from "./difference.js";
import type { Renames } from "./renames.js";
import { printUntimed, spanOf, transitionKey } from "./written.js";

export function moveDifferences(alignment: Alignment, renames: Renames): Difference[] {
  const changed = alignment.transitions.flatMap((pair) => {
    const spans = both(pair, spanOf);
    if (!differ(pair, transitionKey) || renames.explain(both(pair, printUntimed), spans)) return [];
    const [was, is] = both(pair, printTransition);
    return breaking(spans, `\`${was}\` is now \`${is}\`.`);
  });
  return [...changed, ...loneTransitions(alignment), ...alignment.nodes.flatMap((pair) => atNode(pair, renames))];
}

/** A parent's transition is reported once, and not for each child. */
function loneTransitions({ loneTransitions: all, transitions }: Alignment): Difference[] {
  const elsewhere = new Set(transitions.flat().map(({ event }) => event));
  const byEvent = new Map<object, [Lone<Transition>, ...Lone<Transition>[]]>();
  for (const lone of all) if (!byEvent.get(lone.item.event)?.push(lone)) byEvent.set(lone.item.event, [lone]);
  return [...byEvent.values()].map((places) => {
    const [{ item, at, isNew }] = places;
    const text = `\`${printTransition(item)}\``;
    if (elsewhere.has(item.event)) {
      const states = printList(places.map((place) => place.at[1].state?.name ?? ""));
      return isNew
        ? breaking([undefined, spanOf(item)], `${text} now applies in ${states} too.`)
        : breaking([spanOf(item), at[1].span], `${text} no longer applies in ${states}.`);
    }
    const height = around(item.from.state).findIndex((state) => holds(state, item));
    const parent = height > 0 ? around(at[1].state)[height] : undefined;
    const place = parent || at[1].named ? `State \`${(parent ?? at[1].state)?.name}\`` : describeStep(at[1]);
    const noun = item.from.interrupts ? "interrupt" : "transition";
    return isNew
      ? breaking([undefined, spanOf(item)], `${place} has a new ${noun}, ${text}.`)
      : breaking([spanOf(item), parent?.declaration.name.span ?? at[1].span], `${place} has lost the ${noun} ${text}.`);
  });
}

function describeStep(node: Node): string {
  return node.owner ? `The dialogue in state \`${node.state?.name}\`` : capitalised(describeNode(node));
}

function holds({ declaration: { body } }: State, { declaration }: Transition): boolean {
  return body.kind === "choice" && body.transitions.some((one) => one === declaration);
}

function atNode(pair: Pair<Node>, renames: Renames): Difference[] {
  const [was, is] = pair;
  const changed = (texts: Pair<string>, spans: Pair<Span>): Difference[] =>
    renames.explain(texts, spans) ? [] : [breaking(spans, `\`${texts[0]}\` is now \`${texts[1]}\`.`)];
  const names = both(pair, ({ span }) => span);
  if (was.kind !== is.kind)
    return [breaking(names, `\`${nameOf(is)}\` was ${kinds[was.kind]}, and is now ${kinds[is.kind]}.`)];
  if (was.kind === "final" && is.kind === "final") return changed([was.name, is.name], names);
  if (was.kind === "call" && is.kind === "call") {
    const invokes = both([was, is], ({ invoke }) => invoke);
    return changed(both(invokes, printInvoke), [was.invoke.span, is.invoke.span]);
  }
  if (was.kind === "each" && is.kind === "each") {
    const found = differ([was, is], ({ member, group, hub }) => `${member} ${setKey(group)} ${hub}`)
      ? changed(both([was, is], printEach), [was.declaration.span, is.declaration.span])
      : [];
    const within = was.within ?? is.within;
    if (within === undefined || !differ([was, is], (node) => node.within === undefined)) return found;
    const spans = both([was, is], ({ declaration }) => (declaration.within ?? declaration).span);
    const verb = is.within === undefined ? "has lost its deadline" : "has a new deadline";
    return [...found, breaking(spans, `\`${printEach(is)}\` ${verb}, \`within ${printDuration(within)}\`.`)];
  }
  if (was.kind !== "parallel" || is.kind !== "parallel") return [];
  const spans = both([was, is], ({ declaration }) => declaration.span);
  // A change within one of the calls is reported there.
  const calls = both([was, is], ({ branches }) => branches.map(({ invoke }) => printInvoke(invoke)));
  const moved = calls[0].some((text, index) => text !== calls[1][index] && calls[1].includes(text));
  if (moved || differ([was, is], ({ branches }) => renames.masked(branches.map(({ callee }) => callee.name).join())))
    return [breaking(spans, `\`call ${calls[0].join(" and ")}\` is now \`call ${calls[1].join(" and ")}\`.`)];
  const lines = both([was, is], (node) => node.lines.map(printPattern));
  if (renames.explain([lines[0].join(), lines[1].join()], spans)) return [];
  const [before, now] = both(lines, (patterns) => printList(patterns));
  return [breaking(spans, `The endings in state \`${is.state?.name}\` were ${before}, and are now ${now}.`)];
}

const kinds: Record<Node["kind"], string> = {
  choice: "a state with transitions",
  call: "a call",
  each: "an `each`",
  parallel: "a parallel call",
  end: "the end of a dialogue",
  final: "a final",
};
