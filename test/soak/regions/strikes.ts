// Faults that strike one conversation's agent while a region is open, as those at planned times seldom do.
import type { Trace } from "../../../src/runtime/core/trace.js";
import type { Random } from "../../../src/runtime/random.js";
import { SILENCE, type Outage, type Plan, type Planned } from "../plan.js";

/** `isolation` cuts its victim off from everyone, and `cut` from one other agent. */
const KINDS = ["death", "death", "death", "death", "restart", "abort", "isolation", "cut"] as const;

export interface Strike {
  readonly kind: (typeof KINDS)[number];
  /** It comes `delay` milliseconds after so many traces, counted from the first entry. */
  readonly traces: number;
  readonly delay: number;
  readonly length: number;
}

/** In two seeds of three, each conversation gets agents of its own, so that a death for good spoils no other. */
export function withStrikes(plan: Plan, random: Random): Plan {
  const apart = random() < 2 / 3;
  const strikeOf = (): Strike | undefined => {
    const kind = KINDS[Math.floor(random() * KINDS.length)]!;
    if (random() >= (apart ? 0.7 : 0.15) || (!apart && (kind === "death" || kind === "restart"))) return undefined;
    const delay = random() * (random() < 0.7 ? 4 * plan.latency : plan.beat * random() ** 2);
    const length = SILENCE * (kind === "restart" ? random() ** 2 : 1 + 2 * random());
    return { kind, traces: 1 + Math.floor(30 * random() ** 2), delay, length };
  };
  const conversations = plan.conversations.map((planned, index): Planned => {
    const own = (agent: string) => (apart ? `c${index}${agent}` : agent);
    const cast = new Map([...planned.cast].map(([role, agents]) => [role, agents.map(own)]));
    return { ...planned, cast, opener: own(planned.opener), strike: strikeOf() };
  });
  if (!apart) return { ...plan, conversations };
  return {
    ...plan,
    conversations,
    agents: conversations.flatMap(({ cast }) => [...cast.values()].flat()),
    outages: [],
  };
}

/** Whether the last of these traces sets the strike off. */
export function isDue({ traces: count }: Strike, traces: readonly { trace: Trace }[]): boolean {
  const first = traces.findIndex(({ trace }) => trace.type === "entered");
  return first >= 0 && traces.length === first + count;
}

/** Its victim is most often one whose failure a region handles, and otherwise a member or anyone at all. */
export function outageOf(
  { kind, length }: Strike,
  cast: readonly string[],
  traces: readonly { trace: Trace }[],
  now: number,
  random: Random,
): Outage {
  const oneOf = (agents: readonly string[]) => agents[Math.floor(random() * agents.length)];
  const guarded = traces.flatMap(({ trace }) => (trace.type === "entered" ? trace.guarded : []));
  const members = traces.flatMap(({ trace }) => (trace.type === "member" ? trace.member : []));
  const victim = (random() < 0.7 && oneOf(guarded)) || (random() < 0.7 && oneOf(members)) || oneOf(cast)!;
  const outage = { from: now, until: kind === "death" ? Infinity : now + length, agents: [victim] };
  if (kind === "isolation") return { ...outage, kind: "partition" };
  if (kind !== "cut") return { ...outage, kind };
  const others = (agents: readonly string[]) => agents.filter((agent) => agent !== victim);
  const other = oneOf(others(traces.map(({ trace }) => trace.agent))) ?? oneOf(others(cast));
  return { ...outage, kind: "partition", other };
}
