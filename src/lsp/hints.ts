// Inlay hints: notices, and the keepers that no `with` names.
import type { InlayHint } from "vscode-languageserver";
import type { Source } from "../diagnostics/source.js";
import type { Joint } from "../joint/model.js";
import { listNotices, printNotice, printReason } from "../joint/notices.js";
import { rangeOf } from "./positions.js";

export interface Hints {
  /** The text that the offsets are in. */
  readonly text: string;
  readonly list: readonly { readonly offset: number; readonly label: string; readonly tooltip: string }[];
}

export function hintsOf(joint: Joint): Hints {
  return { text: joint.source.text, list: [...noticeHints(joint), ...keeperHints(joint)] };
}

function keeperHints({ own }: Joint): Hints["list"] {
  const regions = own.flatMap(({ interrupts }) => [...interrupts.keys()]);
  return regions.flatMap(({ keeper, state: { name, declaration } }) =>
    declaration.keeper
      ? []
      : {
          offset: (declaration.among ?? declaration.name).span.end,
          label: `with ${keeper.text}`,
          tooltip: `${keeper.text} is the keeper of ${name}, since no other agent can interrupt it.`,
        },
  );
}

function noticeHints({ own, source }: Joint): Hints["list"] {
  const notices = listNotices(own).filter(({ span }) => span.source === source);
  return notices.map((notice) => {
    const { from, to, span, because } = notice;
    return {
      offset: span.end,
      label: `${printNotice(notice)} (${because})`,
      tooltip: `${from} sends ${to} a notice, ${printReason(notice)}. It mends a finding of ${because}.`,
    };
  });
}

/** The hints may be of an earlier text. They then move with the edit, and do not flicker while one is typing. */
export function placeHints(hints: Hints | undefined, source: Source): InlayHint[] {
  if (!hints?.list.length) return [];
  const moved = movement(hints.text, source.text);
  return hints.list.flatMap(({ offset, label, tooltip }) => {
    const end = moved(offset);
    if (end === undefined) return [];
    return { position: rangeOf({ source, start: end, end }).end, label, tooltip, paddingLeft: true };
  });
}

/** Where an offset of the old text is in the new one. One between the first change and the last is nowhere. */
function movement(old: string, text: string): (offset: number) => number | undefined {
  const shorter = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === text[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return (offset) => {
    if (offset >= old.length - tail) return offset + text.length - old.length;
    return offset <= head ? offset : undefined;
  };
}
