import type { AgentEvent } from "../../src/runtime/host/monitor.js";
import { runEpisode } from "./episode.js";
import { judge } from "./judge.js";
import { planOf, type Only } from "./plan.js";

export class Totals {
  conversations = 0;
  keyed = 0;
  events = 0;
  /** One for each agent reached. */
  notices = 0;
  /** How often an agent got notices, and none of its code ran. */
  unstarted = 0;
  datagrams = 0;
  lost = 0;
  readonly specs = new Set<string>();
  readonly endings: Record<string, number> = {};
}

/** Runs one seed, which depends on no other, and gives its problems. */
export async function soak(
  seed: number,
  totals: Totals,
  watch?: (event: AgentEvent) => void,
  only?: Only,
): Promise<string[]> {
  const plan = planOf(seed, only);
  const episode = await runEpisode(plan, watch);
  const problems = [...episode.problems];
  totals.datagrams += episode.datagrams.sent;
  totals.lost += episode.datagrams.lost;
  for (const [id, log] of episode.logs) {
    const verdict = judge(plan, log);
    const spec = log.planned?.spec.name ?? "unknown";
    problems.push(...verdict.problems.map((problem) => `${spec}, ${id}: ${problem}`));
    totals.conversations++;
    totals.keyed += Number(plan.keyed);
    totals.events += log.transcript.events.length;
    totals.notices += log.transcript.notices;
    const told = new Set(log.completed.flatMap(({ notices }) => Object.keys(notices!)));
    totals.unstarted += [...told].filter((agent) => !log.ran.has(agent)).length;
    totals.specs.add(spec);
    totals.endings[verdict.ending] = (totals.endings[verdict.ending] ?? 0) + 1;
  }
  return problems;
}
