// The verdict on a conversation with regions among agents that crash. One that is only restarting has not failed.
import { AbandonedError } from "../../../src/runtime/abandonment.js";
import type { Log } from "../episode.js";
import type { Verdict } from "../judge.js";
import { objectionTo } from "../regions/blame.js";
import { Course } from "../regions/course.js";
import { faultsOfRegionRun } from "../regions/run.js";
import { absentForTimedEnd, excuseFor, type Abandonment } from "./excuses.js";
import type { History } from "./history.js";
import type { World } from "./world.js";

export function judgeStoredRegions(world: World, history: History, log: Log, all: readonly Abandonment[]): Verdict {
  const { damage } = world;
  const course = new Course(log.traces, log.planned!.spec.concurrent);
  /** What could have had some agent give up on another by then. */
  const excusesBy = (agent: string, time: number, of = world) =>
    (["silent", "restarted"] as const).flatMap((reason) => {
      const error = new AbandonedError("", "", { reason, agent: undefined, detail: "" }, false);
      return excuseFor(of, history, all, { agent, time, error }) ?? [];
    });
  const problems: string[] = [];
  const [earliest] = all;
  const failure = log.traces.find(({ trace }) => trace.type === "failed");
  if (!history.cut && failure && excusesBy(failure.trace.agent, failure.time).length === 0)
    problems.push(
      `unexplained: ${failure.trace.agent} takes an agent to have failed, at ${Math.round(failure.time)} ms`,
    );
  const excuse = earliest && (excuseFor(world, history, all, earliest) ?? excusesBy(earliest.agent, earliest.time)[0]);
  if (!history.cut && earliest && !excuse)
    problems.push(`unexplained at ${earliest.agent}, at ${Math.round(earliest.time)} ms: ${earliest.error.message}`);

  const victim = history.forgotten?.agent ?? damage?.agent;
  const isLost = (agent: string) => agent === victim || course.failed.has(agent) || course.dropped.has(agent);
  const first = all.find(({ agent }) => !isLost(agent) && course.involved.has(agent));
  if (first && victim && !history.cut && !history.forgotten) {
    const isAlone = excusesBy(first.agent, first.time, Object.create(world, { damage: {} })).length === 0;
    const objection = isAlone && objectionTo(log, victim, first.time);
    if (objection) problems.push(`abandoned at ${first.agent}, though ${objection}: ${first.error.message}`);
  }

  const hasLost = all.some(({ agent }) => agent === victim) || history.forgotten || absentForTimedEnd(world, history);
  const struck = victim && hasLost ? [victim] : [];
  const spoilt = first !== undefined || history.cut;
  const wasHit = struck.length > 0 || failure || earliest;
  const ending = history.cut ? "too long" : first ? (excuse ?? "unexplained") : wasHit ? "survived" : "finished";
  return { ending, problems: [...problems, ...faultsOfRegionRun(log, course, struck, spoilt)] };
}
