// One random specification against the reference and, if it passes, on the real runtime.
import type { Compilation } from "../../src/compiler/analyse.js";
import { isError } from "../../src/diagnostics/diagnostic.js";
import { parsed } from "../reference/parsed.js";
import { completionOf } from "./completion.js";
import { mortalRoles, run, sizesOver } from "./run.js";
import { MOST_EXTRA, search } from "./search.js";

/** Counts what has been seen. */
export type Note = (what: string) => void;

const ALL_STATES = 20_000;

/** Without calls and groups, the checker's verdict must be the reference's. */
export const isExact = (text: string) => !/\bcall |\beach |\blate |\[\d+\.\.\]/.test(text);

/** `states` bounds the reference's first search. */
export function faultsOfVerdict(
  { source, diagnostics, analysis, ok }: Compilation,
  note: Note,
  states = 400,
): string[] {
  const file = parsed(source.text);
  const completion = file.protocols.some(({ notices }) => notices)
    ? analysis && completionOf(analysis.joint)
    : undefined;
  let found = search(file, isExact(source.text) ? ALL_STATES : states, completion, true);
  if (found.extra === undefined && found.faults.length === 0) found = search(file, ALL_STATES, completion, true);
  const { faults, codes, extra, exhaustive } = found;

  if (ok) {
    const reach = extra === undefined ? "no size in full" : `sizes to +${extra}${exhaustive ? "" : ", within a depth"}`;
    note(`pass; the reference searched ${reach}`);
    if (faults.length > 0) return [`it passes, and the reference finds ${faults.join(", ")}`];
    const isWarned = diagnostics.some(({ code }) => code === "forced-loop");
    return codes.has("forced-loop") && !isWarned ? ["a forced loop is missed"] : [];
  }
  if (faults.length > 0) return (note("refused, and the reference finds a fault"), []);
  const refusal = `refused as ${diagnostics.find(isError)!.code}; the reference finds no fault`;
  note(`${refusal}${extra === MOST_EXTRA && exhaustive ? "" : " in a search cut short"}`);
  return isExact(source.text) ? [`it is ${refusal}`] : [];
}

/** One simulation for each of the `extras`, and as many with a crash of each role whose failure a region handles. */
export async function faultsOfRuns(compilation: Compilation, seed: number, note: Note, extras = [0, 1, 3]) {
  const file = parsed(compilation.source.text);
  const problems: string[] = [];
  for (const crash of [undefined, ...mortalRoles(compilation)])
    for (const more of extras)
      try {
        const options = { seed: seed + more, sizes: sizesOver(file, more), maxEvents: 60, ...(crash && { crash }) };
        const { interrupts, crashed, excuse } = await run(compilation, file, options);
        if (excuse) note(`simulations with a crash, abandoned since ${excuse}`);
        else note(`simulations${crashed ? " with a crash" : interrupts > 0 ? " with an interrupt" : ""}`);
      } catch (error) {
        problems.push((error as Error).message);
      }
  return problems;
}
