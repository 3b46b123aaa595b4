import type { AgentEvent } from "../../src/runtime/host/monitor.js";
import { seeded } from "../../src/runtime/random.js";
import { runEpisode, type Log } from "./episode.js";
import { judge } from "./judge.js";
import { planOf, type Only, type Plan } from "./plan.js";
import { withStrikes } from "./regions/strikes.js";

export class Totals {
  conversations = 0;
  keyed = 0;
  events = 0;
  /** One for each agent reached. */
  notices = 0;
  /** How often an agent got notices, and none of its code ran. */
  unstarted = 0;
  /** How often a region was entered and interrupted, and a keeper went on without an agent. */
  readonly regions = { entered: 0, interrupting: 0, failed: 0 };
  datagrams = 0;
  lost = 0;
  readonly specs = new Set<string>();
  readonly endings: Record<string, number> = {};

  add(plan: Plan, log: Log, ending: string): void {
    this.conversations++;
    this.keyed += Number(plan.keyed);
    this.events += log.transcript.events.length;
    this.notices += log.transcript.notices;
    const told = new Set(log.completed.flatMap(({ notices }) => Object.keys(notices!)));
    this.unstarted += [...told].filter((agent) => !log.ran.has(agent)).length;
    for (const { trace } of log.traces) if (trace.type in this.regions) this.regions[trace.type]++;
    this.specs.add(log.planned?.spec.name ?? "unknown");
    this.endings[ending] = (this.endings[ending] ?? 0) + 1;
  }
}

export function planWithStrikes(seed: number, only?: Only): Plan {
  const plan = planOf(seed, only);
  return plan.specs.every(({ protocol }) => protocol.regions) ? withStrikes(plan, seeded(seed + 0.625)) : plan;
}

/** Runs one seed, which depends on no other, and gives its problems. */
export async function soak(
  seed: number,
  totals: Totals,
  watch?: (event: AgentEvent) => void,
  only?: Only,
  change = (plan: Plan) => plan,
): Promise<string[]> {
  const plan = change(planWithStrikes(seed, only));
  const episode = await runEpisode(plan, watch);
  const problems = [...episode.problems];
  totals.datagrams += episode.datagrams.sent;
  totals.lost += episode.datagrams.lost;
  for (const [id, log] of episode.logs) {
    const verdict = judge(plan, log);
    const spec = log.planned?.spec.name ?? "unknown";
    problems.push(...verdict.problems.map((problem) => `${spec}, ${id}: ${problem}`));
    totals.add(plan, log, verdict.ending);
  }
  return problems;
}
