// How a rehearsal has ended, once nothing more is to happen in it.
import { DROPPED, finalsOf, NO_FINAL } from "../../machine/ending.js";
import { textOf } from "../abandonment.js";
import type { Happening } from "./recorder.js";
import type { Result } from "./troupe.js";

/** Someone who sees the whole run. */
export interface Onlooker {
  /** Says what is wrong with it, if anything is. */
  follow(happening: Happening): string | undefined;
  /** Undefined until the run is complete. */
  readonly final: string | undefined;
  /** The run is in an endless state, and so will never be complete. */
  readonly isEndless: boolean;
  /** Where the run is, as a noun phrase. */
  readonly place: string;
}

/** At most one is set, and none only if the run was cut. */
export interface Ending {
  readonly final?: string | undefined;
  readonly abandoned?: string;
  readonly stuck?: string;
}

interface Scene {
  readonly onlooker: Onlooker;
  readonly results: ReadonlyMap<string, Result>;
  /** Those whose part has to end, and has not. */
  readonly waiting: readonly string[];
  /** Those whose handlers have not been told of a message. */
  readonly unreached: readonly string[];
  readonly cut: boolean;
  /** What the onlooker has found wrong. */
  readonly fault: string | undefined;
}

const MOST_NAMED = 5;

export function endingOf({ onlooker, results, waiting, unreached, cut, fault }: Scene): Ending {
  const { final, place, isEndless } = onlooker;
  if (fault !== undefined) return left(fault);
  for (const result of results.values()) if ("error" in result) return { abandoned: textOf(result.error) };
  for (const [agent, result] of isEndless ? results : []) {
    if (!("outcome" in result) || result.outcome.early) continue;
    const told = result.outcome.final;
    if (told !== DROPPED && !told.includes(NO_FINAL)) return left(`${agent} ended in ${told}, but the run is endless`);
  }
  if (cut) return { final };
  const waits = `${list(waiting)} ${waiting.length === 1 ? "waits" : "wait"} for ever`;
  if (final === undefined)
    return { stuck: `the run is in ${place}, and ${waiting.length > 0 ? waits : "no agent will go on"}` };
  if (waiting.length > 0) return { stuck: `the run has ended in ${final}, but ${waits}` };
  if (unreached.length > 0)
    return { stuck: `the run has ended in ${final}, but a message never reaches ${list(unreached)}` };
  for (const [agent, result] of results) {
    const told = "outcome" in result ? result.outcome.final : DROPPED;
    if (told !== DROPPED && !finalsOf(told).includes(final))
      return left(`${agent} ended in ${told}, but the run in ${final}`);
  }
  return { final };
}

function left(how: string): Ending {
  return { abandoned: `the agents left the specification: ${how}` };
}

function list(agents: readonly string[]): string {
  const more = agents.length - MOST_NAMED;
  return `${agents.slice(0, MOST_NAMED).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}
