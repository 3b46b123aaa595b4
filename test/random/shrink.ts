// Cuts a specification down, one piece at a time, for as long as it shows the same problem.
import type { Span } from "../../src/diagnostics/source.js";
import { parse } from "../../src/syntax/parse.js";
import type * as tree from "../../src/syntax/tree.js";
import { statesIn, transitionsOf } from "../reference/chart.js";
import { interruptsOf } from "../reference/regions.js";

export function targetsOf(state: tree.State): tree.Word[] {
  const { body } = state;
  if (body.kind === "each") return [body.target];
  const ways = body.kind === "call" ? (body.continuations ?? []) : [...body.transitions, ...body.interrupts];
  return ways.map(({ target }) => target);
}

/** The text without each item of a list in turn, and without the separator that goes with it. */
export function* withoutEach(text: string, items: readonly tree.Located[]): Generator<string> {
  for (const [at, { span }] of items.length > 1 ? items.entries() : [])
    yield at > 0
      ? text.slice(0, items[at - 1]!.span.end) + text.slice(span.end)
      : text.slice(0, span.start) + text.slice(items[1]!.span.start);
}

/** Shorter texts, the larger cuts first. Many are malformed. */
function* cutsOf(text: string): Generator<string> {
  const { file } = parse({ path: "spec.psc", text });
  const put = ({ start, end }: Pick<Span, "start" | "end">, piece = "", into = text) =>
    into.slice(0, start) + piece + into.slice(end);
  const oneOut = (items: readonly tree.Located[]) => withoutEach(text, items);

  for (const { span } of file.protocols.slice(1)) yield put(span);
  for (const protocol of file.protocols) {
    const states = statesIn(protocol.states);
    const finals = protocol.finals.map(({ name }) => name.text);
    for (const state of states) {
      const uses = states.flatMap(targetsOf).filter((word) => word.text === state.name.text);
      const others = uses.filter(({ span }) => span.start < state.span.start || span.start >= state.span.end);
      for (const heir of new Set([...targetsOf(state).map((word) => word.text), ...finals])) {
        const edits = [{ span: state.span, piece: "" }, ...others.map(({ span }) => ({ span, piece: heir }))];
        const cut = edits
          .toSorted((a, b) => b.span.start - a.span.start)
          .reduce((into, { span, piece }) => put(span, piece, into), text);
        const { start } = protocol.span;
        const promoted = cut.slice(start).replace(new RegExp(`state ${heir}\\b`), "initial $&");
        yield state.initial ? cut.slice(0, start) + promoted : cut;
      }
    }
    for (const state of states) {
      const transitions = [...transitionsOf(state), ...interruptsOf(state)];
      const lines = state.body.kind === "call" ? (state.body.continuations ?? []) : [];
      for (const { span } of [...transitions, ...lines]) yield put(span);
      if (state.body.kind === "call") yield* oneOut(state.body.invokes);
      for (const { events } of transitions) {
        yield* oneOut(events);
        for (const { acts } of events) {
          yield* oneOut(acts);
          for (const act of acts) if (act.kind === "send" && act.to.kind === "union") yield* oneOut(act.to.of);
        }
      }
    }
    yield* oneOut(protocol.roles);
    yield* oneOut(protocol.finals);
  }
  const trimmings =
    /\(madeFor\?: string\)|stream |service | among \{.*?\}|after \w+: | within \w+|message \w+;? ?| with K/g;
  for (const { index, 0: piece } of text.matchAll(trimmings)) yield put({ start: index, end: index + piece.length });
}

/** `shows` is asked only about texts that parse. If it throws, the text does not show the problem. */
export async function shrink(text: string, shows: (text: string) => boolean | Promise<boolean>): Promise<string> {
  const tries = async (cut: string) =>
    parse({ path: "spec.psc", text: cut }).diagnostics.length === 0 && (await shows(cut));
  for (let before = ""; before !== text;) {
    before = text;
    for (let at = 0, cuts = [...cutsOf(text)]; at < cuts.length;) {
      if (cuts[at]!.length < text.length && (await tries(cuts[at]!).catch(() => false)))
        cuts = [...cutsOf((text = cuts[at]!))];
      else at++;
    }
  }
  return text.replaceAll(/\n *(?=\n)/g, "");
}
