// An ending is the set of finals that an agent cannot tell apart, written `A|B`.
import type { Pattern } from "./machine.js";

/** The agent's part is over, and the run never will be. Among finals, as in `(none)|A`, it says that this may be so. */
export const NO_FINAL = "(none)";
export const DROPPED = "(dropped)";

/** In an exit, it follows each final whose last event the agent was in, if a mark depends on that. */
export const IN_LAST_EVENT = "*";

/** In an exit, it follows each final that the call reaches once `interrupt when failed` has dropped the agent. */
export const AFTER_FAILURE = "!";

export function afterFailure(final: string): string {
  return final + AFTER_FAILURE;
}

/** An exit is an ending that can say more of each final. */
export function endingOfExit(exit: string): string {
  if (!exit.includes(IN_LAST_EVENT) && !exit.includes(AFTER_FAILURE)) return exit;
  return ending(exit.replaceAll(IN_LAST_EVENT, "").replaceAll(AFTER_FAILURE, "").split("|"));
}

/** Whether the call can reach a final with the agent still in the run. */
export function returnsToAgent(exit: string): boolean {
  return finalsOf(exit).some((final) => !final.endsWith(AFTER_FAILURE));
}

export function ending(finals: Iterable<string>): string {
  return [...new Set(finals)].sort().join("|");
}

export function finalsOf(text: string): string[] {
  if (text === "" || text === NO_FINAL || text === DROPPED) return [];
  return text.includes("|") ? text.split("|").filter((final) => final !== NO_FINAL) : [text];
}

/** For each tuple of finals that the branches so far may have reached, the lines that still match. */
export type Matches = readonly (readonly number[])[];

export function allLines(lines: readonly Pattern[]): Matches {
  return [lines.map((_, index) => index)];
}

export function narrow(
  matches: Matches,
  lines: readonly Pattern[],
  branch: number,
  finals: readonly string[],
): Matches {
  const narrowed = new Map<string, number[]>();
  for (const match of matches) {
    for (const final of finals) {
      const left = match.filter((line) => (lines[line]?.[branch] ?? final) === final);
      narrowed.set(left.join(), left);
    }
  }
  return [...narrowed.keys()].sort().map((key) => narrowed.get(key) ?? []);
}

export function firstLines(matches: Matches): number[] {
  return [...new Set(matches.flatMap((match) => match.slice(0, 1)))].sort((a, b) => a - b);
}

/** The lines of a parallel call that may be taken when each branch has reached one of its `finals`. */
export function linesTaken(lines: readonly Pattern[], finals: readonly (readonly string[])[]): number[] {
  return firstLines(finals.reduce<Matches>((left, some, branch) => narrow(left, lines, branch, some), allLines(lines)));
}

/** The key of `Parallel.to`, from the lines taken in each call that the agent may be in. */
export function linesKey(taken: readonly (readonly number[])[]): string {
  return taken.map((lines) => lines.join("|")).join(" or ");
}
