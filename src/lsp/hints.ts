// Notices as inlay hints.
import type { InlayHint } from "vscode-languageserver";
import type { Source } from "../diagnostics/source.js";
import type { Joint } from "../joint/model.js";
import { listNotices, printNotice, printReason } from "../joint/notices.js";
import { rangeOf } from "./positions.js";

/** The chart may be of an earlier text. Hints then move with the edit, and do not flicker while one is typing. */
export function noticeHints(joint: Joint | undefined, source: Source): InlayHint[] {
  if (!joint) return [];
  const notices = listNotices(joint.own).filter(({ span }) => span.source === joint.source);
  if (notices.length === 0) return [];
  const moved = movement(joint.source.text, source.text);
  return notices.flatMap((notice) => {
    const { from, to, span, because } = notice;
    const offset = moved(span.end);
    if (offset === undefined) return [];
    return {
      position: rangeOf({ source, start: offset, end: offset }).end,
      label: `${printNotice(notice)} (${because})`,
      tooltip: `${from} sends ${to} a notice, ${printReason(notice)}. It mends a finding of ${because}.`,
      paddingLeft: true,
    };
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
