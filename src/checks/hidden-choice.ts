// Two runs look the same to an agent, which must do different things after them.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import type { Region } from "../joint/model.js";
import { printEach, printList, printTransition } from "../joint/print.js";
import { stepOf } from "../joint/steps.js";
import { itemAt, startsOf } from "../projection/kernel.js";
import { sendsOf } from "../projection/offers.js";
import { withCalledModules, type Position } from "../projection/position.js";
import type { Projection } from "../projection/projection.js";
import type { Conflict, Item } from "../projection/view.js";
import { rootsOf, type Tagger } from "../projection/witness.js";
import type { Analysis } from "./analysis.js";
import { callsSeen, capital, distinct, lastEvent, runOf, who, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";

type Choice = Extract<Conflict, { kind: "offer" | "timer" | "region" }> & {
  /** The second run is on its way to an endless state, in a call from which the first has returned. */
  readonly endless?: true;
};

export function* hiddenChoice(analysis: Analysis, projection: Projection): Iterable<Fault> {
  for (const found of projection.conflicts) {
    const conflict = found.kind === "endless" ? choiceOf(found, projection) : found;
    if (conflict.kind !== "offer" && conflict.kind !== "timer" && conflict.kind !== "region") continue;
    const causes = [conflict.first.position.node, conflict.second.position.node].map(
      ({ protocol, index }) => `${conflict.module.role.name} ${protocol.name} ${index}`,
    );
    yield { module: conflict.module, causes: [causes.sort().join()], word: () => word(analysis, conflict) };
  }
}

/** Looks for where the run can be if the call has not returned. The call itself stands in if that is not found. */
function choiceOf(
  { module, returned, frame, exit }: Extract<Conflict, { kind: "endless" }>,
  { automaton }: Projection,
): Choice {
  const views = [...automaton(frame.callee).views.values()].filter((view) => view.exit === exit);
  const called = [...withCalledModules(frame.calls.flatMap(({ callee }) => callee ?? []))];
  const places = [
    ...views.flatMap(({ kernel }) => kernel),
    ...called.flatMap(({ positions }) => positions.map(itemAt)),
  ];
  const second = places.find(({ position }) => position.endless) ?? itemAt(frame.calls[0] ?? returned.position);
  return { module, kind: returned.position.acts ? "offer" : "region", first: returned, second, endless: true };
}

function word(analysis: Analysis, conflict: Choice): Diagnostic {
  const { module, first, second, kind, endless } = conflict;
  const tagger = (item: Item): Tagger => {
    if (kind === "offer" || (kind === "region" && (endless || !item.step))) return lastEvent;
    return (tag, step) => (step === item.step ? 1 : step.kind === "dialogue" ? tag : 0);
  };
  const trails = witnesses(analysis).two(
    rootsOf(module),
    [tagger(first), tagger(second)],
    (a, b) => a.position === first.position && b.position === second.position && a.tag === 1 && b.tag === 1,
  );
  const dutyAt = { offer: ({ position }: Item) => dutyOf(position), timer: timerDuty, region: regionDuty }[kind];
  const duty = (item: Item): string =>
    endless && item === second ? "is in a call that goes to an endless state, and never returns" : dutyAt(item);
  const agent = who(module);
  const [one, other] = [spanOf(first, kind), spanOf(second, kind)];
  const lost = !endless && trails && callsSeen(trails[0]) !== callsSeen(trails[1]);
  return {
    code: lost ? "ambiguous-call" : "hidden-choice",
    span: one,
    message: `${capital(agent)} sees the same in two runs${lost ? " that are in different calls" : ""}. After one it ${duty(first)}; after the other it ${duty(second)}.`,
    related: one === other ? [] : [{ span: other, message: "where the other run is" }],
    runs: distinct(
      runOf(analysis, `After this run, ${agent} ${duty(first)}`, trails?.[0], first.position),
      runOf(analysis, `This run looks the same to it, but it ${duty(second)}`, trails?.[1], second.position),
    ),
    help:
      kind === "region" && !endless
        ? `The keeper and the interrupters of a region must know when it begins and ends. Give the event that enters or leaves a message for \`${module.role.name}\` that no other event has there. It needs no fields.`
        : first.position.node.kind === "end"
          ? "Let the last message of the dialogue tell the hub how it has ended."
          : `Let \`${module.role.name}\` see which way the run went: send it a different message on each path. They need no fields.`,
  };
}

function spanOf({ position, step }: Item, kind: Choice["kind"]): Span {
  const event = kind !== "offer" ? step?.transition?.event : sendsOf(position)[0]?.transition?.event;
  return event?.span ?? position.node.span;
}

function timerDuty(item: Item): string {
  const starts = startsOf(item);
  return starts.length > 0
    ? `must restart the timer ${printList(starts.map((name) => `after ${name}`))}`
    : "must restart no timer";
}

function regionDuty({ crossing: { leaves, enters } }: Item): string {
  const states = (regions: readonly Region[]): string => printList(regions.map(({ state }) => state.name));
  const [over, begun] = [leaves.filter((one) => !enters.includes(one)), enters.filter((one) => !leaves.includes(one))];
  const afresh = enters.filter((one) => leaves.includes(one));
  const duties = [
    over.length > 0 && `${states(over)} ${over.length > 1 ? "are" : "is"} over`,
    afresh.length > 0 && `${states(afresh)} ${afresh.length > 1 ? "have" : "has"} begun afresh`,
    begun.length > 0 && `${states(begun)} ${begun.length > 1 ? "have" : "has"} begun`,
  ].filter(Boolean);
  return duties.length > 0 ? `must know that ${duties.join(" and ")}` : "is in the same regions as before";
}

function dutyOf(position: Position): string {
  const { node } = position;
  if (!position.acts)
    return node.kind === "final" ? `has nothing more to do in \`${node.protocol.name}\`` : "must wait";
  if (node.kind === "each") return `must start \`${printEach(node)}${node.within === undefined ? "" : " within …"}\``;
  if (node.kind === "end") {
    if (node.owner.kind === "parallel") return "must take the call to be over";
    return node.outcome === undefined
      ? "must put the member in no group"
      : `must put the member into \`${node.outcome}\``;
  }
  if (node.kind !== "choice") return `must begin \`${stepOf(node, undefined, 0).text}\``;
  const moves = sendsOf(position).flatMap(({ transition }) => (transition ? [printTransition(transition)] : []));
  return `may send ${printList(moves, "or")}`;
}
