// A conversation as its program is shown it.
import type { Ending, Summary } from "./journal.js";

export interface Choice {
  readonly handler: string;
  readonly members: readonly string[];
  readonly moves: readonly string[];
  readonly interrupts?: true;
  /** By move, and then by pick. */
  readonly candidates?: Readonly<Record<string, unknown>>;
}

export interface State extends Omit<Ending, "final"> {
  readonly id: string;
  readonly version: number;
  readonly status: Status;
  readonly moves: readonly string[];
  readonly choices: readonly Choice[];
  readonly sent: number;
  readonly final: string | null;
}

export type Status = "open" | "ended" | "abandoned";

/** No final can have this name. It is not null, so that a loop that waits for `final` ends. */
export const ABANDONED = "(abandoned)";

export function statusOf({ ending }: Summary): Status {
  return ending ? (ending.abandoned ? "abandoned" : "ended") : "open";
}

export function stateOf(summary: Summary, choices: readonly Choice[] = []): State {
  const { id, version, sent, ending } = summary;
  const moves = [...new Set(choices.flatMap((choice) => choice.moves))];
  return { id, version, status: statusOf(summary), moves, choices, sent, final: null, ...ending };
}
