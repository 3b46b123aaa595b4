// Whether one agent's failure may have ended a conversation with regions.
import { reachedBy } from "../../../src/runtime/core/trace.js";
import type { Log } from "../episode.js";
import { Course, type Latest, type Stay } from "./course.js";
import { followed } from "./run.js";

function partnersOf({ traces }: Log, agent: string): string[] {
  return traces.flatMap(({ trace }) => {
    if (trace.type !== "sent") return [];
    const reached = reachedBy(trace.event);
    return trace.agent === agent ? reached : reached.includes(agent) ? [trace.agent] : [];
  });
}

/** A keeper cannot tell who is at fault if two lose each other, and blames the one whose failure it can handle. */
export function maySeemFailed(log: Log, agent: string, victims: readonly string[]): boolean {
  return [agent, ...partnersOf(log, agent)].some((one) => victims.includes(one));
}

/** Why the first abandonment by another agent, at `time`, should not have come of the victim's failure, if it should not. */
export function objectionTo(log: Log, victim: string, time: number): string | undefined {
  const { debts, planned } = log;
  const course = new Course(
    log.traces.filter((one) => one.time <= time),
    planned!.spec.concurrent,
  );
  const stays = [...course.open.values()];
  const relying = [...course.latest.values()].filter(
    ({ agent, others }) => agent !== victim && others.includes(victim),
  );
  const creditors = debts.creditorsOf(victim);
  const isIn = (stay: Stay, agent: string) => agent === stay.keeper || stay.members.has(agent);
  const knowsOf = (stay: Stay, { agent, index }: Latest) =>
    agent === stay.keeper || (stay.members.has(agent) && index > stay.since);

  const guarding = stays.filter(({ guarded }) => guarded.includes(victim));
  if (guarding.length > 0) {
    // An agent that gives up before it knows of the region tells all that it has met.
    const givesUp = log.abandonments.some(({ agent, time: at }) => agent === victim && at <= time);
    const own = [...course.latest.values()].filter(({ agent }) => agent === victim);
    const isInside = (stay: Stay) =>
      (!givesUp || own.every((latest) => knowsOf(stay, latest))) &&
      relying.every((latest) => knowsOf(stay, latest)) &&
      creditors.every((agent) => isIn(stay, agent));
    return guarding.some(isInside) ? `a region handles the failure of ${victim}` : undefined;
  }

  // A mark makes its keeper the agent to wait for.
  const hasKept = log.traces.some(({ trace }) => trace.type === "entered" && trace.agent === victim);
  if (creditors.length > 0 || debts.isAwaited(victim) || hasKept) return undefined;
  if (course.isUnderWayFrom(victim) && !course.failed.has(victim)) return undefined;
  const isSpared = (latest: Latest) =>
    stays.some((stay) => knowsOf(stay, latest) && debts.isOverAt(stay.keeper, victim));
  if (!relying.every(isSpared)) return undefined;
  const run = followed(log, course, [...course.failed]);
  return run.next().has(victim) ? undefined : `nothing more was needed of ${victim}`;
}
