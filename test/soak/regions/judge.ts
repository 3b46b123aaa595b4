// The verdict on a conversation with regions, in which a fault need not be the end.
import type { Log } from "../episode.js";
import type { Verdict } from "../judge.js";
import { SILENCE, type Outage, type Plan } from "../plan.js";
import { maySeemFailed, objectionTo } from "./blame.js";
import { Course } from "./course.js";
import { faultsOfRegionRun } from "./run.js";

interface Fault {
  readonly kind: string;
  /** Either side of a partition may be taken to have failed. */
  readonly sides: readonly (readonly string[])[];
}

/** Loss and the other faults of single datagrams are none, and nor is a partition shorter than the silence. */
function faultOf({ planned, startedAt }: Log, { kind, from, until, agents, other }: Outage): Fault | undefined {
  const cast = [...planned!.cast.values()].flat();
  const near = cast.filter((agent) => agents.includes(agent));
  if (near.length === 0) return undefined;
  if (kind !== "partition") return { kind, sides: [near] };
  const far = cast.filter((agent) => (other === undefined ? !agents.includes(agent) : agent === other));
  const lasts = until - from >= SILENCE && startedAt < until + SILENCE;
  return lasts && far.length > 0 ? { kind, sides: [near, far] } : undefined;
}

export function judgeRegions(plan: Plan, log: Log): Verdict {
  const course = new Course(log.traces, log.planned!.spec.concurrent);
  const faultsBy = (time: number) =>
    [...plan.outages, ...log.outages].flatMap((outage) => (outage.from <= time && faultOf(log, outage)) || []);
  const faults = faultsBy(Infinity);
  const struck = faults.flatMap(({ sides }) => (sides.length === 1 ? sides[0]! : []));
  const problems: string[] = [];

  for (const { trace, time } of log.cut ? [] : log.traces)
    if (
      trace.type === "failed" &&
      !maySeemFailed(
        log,
        trace.member,
        faultsBy(time).flatMap(({ sides }) => sides.flat()),
      )
    )
      problems.push(`unexplained: ${trace.agent} takes ${trace.member} to have failed, at ${Math.round(time)} ms`);

  // Those who have failed spoil nothing by giving up, and nor does one that has only been sent an event by them.
  const isLost = (agent: string) => struck.includes(agent) || course.failed.has(agent) || course.dropped.has(agent);
  const [first] = log.abandonments.filter(({ agent }) => !isLost(agent) && course.involved.has(agent));
  const [earliest] = log.abandonments;
  if (earliest && !log.cut && faultsBy(earliest.time).length === 0)
    problems.push(`unexplained at ${earliest.agent}, at ${Math.round(earliest.time)} ms: ${earliest.detail}`);
  const [only, ...others] = first && !log.cut ? faultsBy(first.time) : [];
  const objection = only && others.length === 0 ? objectionToFault(log, only) : undefined;
  if (objection) problems.push(`abandoned at ${first!.agent}, though ${objection}: ${first!.detail}`);

  const wasHit = course.failed.size > 0 || log.abandonments.length > 0 || log.crashed.size > 0;
  const spoilt = first !== undefined || log.cut;
  const ending = log.cut ? "too long" : first ? (faults[0]?.kind ?? "unexplained") : wasHit ? "survived" : "finished";
  return { ending, problems: [...problems, ...faultsOfRegionRun(log, course, struck, spoilt)] };
}

/** Of two that have lost each other, the one that a region guards is to be taken for failed. */
function objectionToFault(log: Log, { kind, sides }: Fault): string | undefined {
  const objections = sides.flatMap(([victim, ...more]) => {
    const first = log.abandonments.find(
      ({ agent }) => agent !== victim && log.traces.some(({ trace }) => trace.agent === agent),
    );
    return (first && more.length === 0 && objectionTo(log, victim!, first.time)) || [];
  });
  // A partition strikes both sides, and an abort is meant for all, so it is not enough that the victim is not needed.
  return objections.find((objection) => kind === "death" || kind === "restart" || objection.startsWith("a region"));
}
