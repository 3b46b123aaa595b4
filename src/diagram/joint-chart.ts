// A protocol as it was written. It needs only the syntax tree, so a faulty one can be drawn too.
import type { Span } from "../diagnostics/source.js";
import { parseOnce } from "../joint/imports.js";
import { printNotice, type ListedNotice } from "../joint/notices.js";
import { printDuration, printInvoke } from "../joint/print.js";
import { printSet } from "../joint/sets.js";
import type * as tree from "../syntax/tree.js";
import { isWithin, type Box, type Chart, type Line } from "./chart.js";

function written({ span }: { readonly span: Span }): string {
  const text = span.source.text.slice(span.start, span.end);
  return text.replace(/\/\/.*|\/\*[^]*?\*\//g, " ").replace(/\s+/g, " ");
}

/** The notices whose place is an event, or the name of a state. */
type NoticesAt = (place: { readonly span: Span }) => readonly ListedNotice[];

function faintly(notices: readonly ListedNotice[]): Line[] {
  return notices.map((notice) => ({ faint: printNotice(notice) }));
}

/** `streams` names the streamed messages that it sends. `notices` may hold those of other protocols too. */
export function drawProtocol(
  chart: Chart,
  protocol: tree.Protocol,
  streams: readonly string[],
  notices: readonly ListedNotice[],
): void {
  const byPlace = new Map<number, ListedNotice[]>();
  for (const notice of notices) {
    const { source, start } = notice.span;
    if (source === protocol.span.source) byPlace.set(start, [...(byPlace.get(start) ?? []), notice]);
  }
  const noticesAt: NoticesAt = ({ span }) => byPlace.get(span.start) ?? [];
  const title = `${protocol.name.text} {${protocol.roles.map(written).join(", ")}}`;
  const root = chart.box(
    "protocol",
    undefined,
    [
      streams.length > 0 ? `${title} streams ${streams.join(", ")}` : title,
      ...(protocol.notices ? ["with notices"] : []),
    ],
    protocol,
  );
  const boxes = new Map<string, Box>();
  const drawn = new Map<tree.State, Box>();
  const drawStates = (states: readonly tree.State[], parent: Box): void => {
    const start = chart.box("start", parent, []);
    for (const state of states) {
      const { name, among, body } = state;
      const children = body.kind === "choice" ? body.states : [];
      const kind = body.kind !== "choice" ? "call" : children.length > 0 ? "composite" : "state";
      const head = `${state.endless ? "endless " : ""}${name.text}${among ? ` ${printSet(among)}` : ""}`;
      const before = faintly(noticesAt(name).filter(({ side }) => side === "before"));
      const after = faintly(noticesAt(name).filter(({ side }) => side !== "before"));
      const keeper = keeperOf(state);
      const lines = [
        head,
        ...(keeper ? [`kept by ${keeper}`] : []),
        ...before,
        ...bodyLines(body, noticesAt),
        ...after,
      ];
      const box = chart.box(kind, parent, lines, { ...state, interrupts: keeper !== undefined });
      boxes.set(name.text, box);
      drawn.set(state, box);
      if (state.initial) chart.arrow(start, box, []);
      if (children.length > 0) drawStates(children, box);
    }
  };
  drawStates(protocol.states, root);
  for (const final of protocol.finals) boxes.set(final.name.text, chart.box("final", root, [final.name.text], final));

  for (const [{ body }, box] of drawn) {
    if (body.kind === "each") chart.arrow(box, boxes.get(body.target.text), [], body.target);
    else if (body.kind === "choice") drawTransitions(chart, box, body, boxes, noticesAt);
    else if (body.continuations)
      for (const line of body.continuations) {
        const rest = body.continuations.length > 1 ? "any other final" : "any final";
        chart.arrow(
          box,
          boxes.get(line.target.text),
          [line.ending.kind === "wildcard" ? rest : written(line.ending)],
          line,
        );
      }
    else {
      // With no braces, each final of the callee leads to its namesake. An imported callee may have any of them.
      const { protocols } = parseOnce(protocol.span.source).file;
      const callee = protocols.find(({ name }) => name.text === body.invokes[0]?.protocol.text) ?? protocol;
      for (const { name } of callee.finals) chart.arrow(box, boxes.get(name.text), [name.text]);
    }
  }
}

function drawTransitions(
  chart: Chart,
  box: Box,
  { transitions, interrupts }: tree.Choice,
  boxes: ReadonlyMap<string, Box>,
  noticesAt: NoticesAt,
): void {
  let any: Box | undefined;
  for (const transition of [...transitions, ...interrupts]) {
    const { trigger, events, target } = transition;
    const to = boxes.get(target.text);
    // An arrow cannot leave a box's border for its inside.
    const from =
      box.kind === "composite" && isWithin(to, box) ? (any ??= chart.box("any", box, ["any state here"])) : box;
    const lines = events.flatMap((event, index) => [
      `${index > 0 ? "then " : ""}${written(event)}`,
      ...faintly(noticesAt(event)),
    ]);
    const isInterrupt = interrupts.includes(transition);
    const head = [...(isInterrupt ? ["interrupt"] : []), ...(trigger ? [`${written(trigger)}:`] : [])].join(" ");
    chart.arrow(from, to, head ? [head, ...lines] : lines, { ...transition, interrupts: isInterrupt });
  }
}

/** Undefined unless the state is a region. */
function keeperOf({ keeper, body }: tree.State): string | undefined {
  const [first] = body.kind === "choice" ? body.interrupts : [];
  return first && (keeper ?? first.events[0]?.sender)?.text;
}

function bodyLines(body: tree.State["body"], noticesAt: NoticesAt): Line[] {
  if (body.kind === "choice") return [];
  if (body.kind === "call")
    return body.invokes.map((invoke, index) => `${index > 0 ? "and" : "call"} ${printInvoke(invoke)}`);
  const { member, group, hub, within, dialogue } = body;
  const deadline = within ? ` within ${printDuration(within.milliseconds)}` : "";
  const head = `each ${member.text} in ${printSet(group)} with ${hub.text}${deadline}:`;
  if (dialogue.kind === "call") return [head, `call ${printInvoke(dialogue.invoke)}`, ...dialogue.sorts.map(written)];
  const branches = dialogue.branches.flatMap((branch, index) => [
    `${index > 0 ? "or " : ""}${written(branch)}`,
    ...faintly(noticesAt(branch.event)),
  ]);
  const { opening } = dialogue;
  return [head, ...(opening ? [`${written(opening)} then`, ...faintly(noticesAt(opening))] : []), ...branches];
}
