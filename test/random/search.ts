// The reference's verdict on a random specification, from the widest search that it can finish.
import { levels } from "../../src/diagnostics/diagnostic.js";
import type { File } from "../../src/syntax/tree.js";
import { judge } from "../reference/judge.js";
import type { Completion } from "../reference/notices.js";

export interface Search {
  /** Every code that any of the searches found, finished or not. */
  readonly codes: ReadonlySet<string>;
  /** Those that are errors. */
  readonly faults: readonly string[];
  /** How far above their least sizes the groups were in the widest search that finished; undefined if none did. */
  readonly extra: number | undefined;
  /** Whether that search saw every run, at any depth. With recursion it sees those within its depth. */
  readonly exhaustive: boolean;
}

export const MOST_EXTRA = 3;

const isFault = (code: string) => levels[code] === "error";

/** With `untilFault`, the first error ends it. */
export function search(file: File, states: number, completion?: Completion, untilFault = false): Search {
  const hasGroups = file.protocols.some(({ roles }) => roles.some(({ size, late }) => size !== undefined || late));
  const codes = new Set<string>();
  let widest: Pick<Search, "extra" | "exhaustive"> = { extra: undefined, exhaustive: false };
  for (let [extra, depth] = [hasGroups ? 0 : MOST_EXTRA, 4]; extra <= MOST_EXTRA && depth > 0;) {
    const { codes: found, exhaustive, outOfStates } = judge(file, { extra, depth, states }, completion);
    for (const code of found) codes.add(code);
    if (untilFault && [...codes].some(isFault)) break;
    if (!outOfStates) widest = { extra: extra++, exhaustive };
    // Less depth helps only where depth is what is short.
    else if (widest.exhaustive) break;
    else depth--;
  }
  return { codes, faults: [...codes].filter(isFault), ...widest };
}
