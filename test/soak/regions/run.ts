// Holds a conversation with regions against the reference semantics. Only what a failed agent sent, or was sent, may be lost.
import { isDeepStrictEqual } from "node:util";
import { DROPPED, finalsOf } from "../../../src/machine/ending.js";
import { follow, type Followed } from "../../reference/follow.js";
import type { Log } from "../episode.js";
import { misdeliveries, plain } from "../payloads.js";
import type { Course } from "./course.js";

export function followed({ planned }: Log, { events, marks }: Course, failed: readonly string[]): Followed {
  const { spec, cast } = planned!;
  const seen = Object.fromEntries([...cast.values()].flat().map((agent) => [agent, marks[agent] ?? []]));
  const logged = spec.completion ? events : events.map((event) => ({ ...event, notices: undefined }));
  return follow(spec.file, spec.protocol.name, Object.fromEntries(cast), logged, spec.completion, {
    failed,
    marks: seen,
  });
}

/**
 * `struck` are the agents that have died or lost their past. Unless the conversation is `spoilt`, the run must be
 * complete or wait for one of them, and everyone else must have heard all of it.
 */
export function faultsOfRegionRun(log: Log, course: Course, struck: readonly string[], spoilt: boolean): string[] {
  const { events } = course;
  const failed = [...new Set([...struck, ...course.failed])];
  const run = followed(log, course, failed);
  if (run.failedAt !== undefined)
    return [`no run allows event ${run.failedAt + 1}: ${JSON.stringify(events[run.failedAt])}`];
  const problems = [...course.problems, ...misdeliveries(events)];
  const isCutShort = (agent: string) => spoilt || failed.includes(agent) || course.dropped.has(agent);
  for (const agent of run.wrongMarks)
    if (!isCutShort(agent))
      problems.push(`wrong marks: ${agent} has seen ${JSON.stringify(course.marks[agent] ?? [])}`);
  const keepers = [...course.open.values()].map(({ keeper }) => keeper);
  const isMissed = (agent: string) => !course.failed.has(agent) && (keepers.includes(agent) || run.next().has(agent));
  if (!spoilt && run.finals.size === 0 && !struck.some(isMissed))
    problems.push("every part ended, but the run is not complete");

  for (const agent of [...log.planned!.cast.values()].flat()) {
    problems.push(...faultsOfHearing(log, course, agent, failed, !isCutShort(agent)));
    const final = log.finals.get(agent);
    if (final === undefined || isCutShort(agent) || run.finals.size === 0) continue;
    const fits = final === DROPPED ? run.failed.has(agent) : finalsOf(final).some((one) => run.finals.has(one));
    if (!fits) problems.push(`wrong final: ${agent} has ended in ${final}, and the run in ${[...run.finals].join()}`);
  }

  const sends = events.flatMap((event) => event.sends);
  const mayRun = new Set([log.planned!.opener, ...run.choosers, ...sends.flatMap(({ to }) => to)]);
  const hubs = log.traces.flatMap(({ trace }) => (["dropped", "failed"].includes(trace.type) ? trace.agent : []));
  for (const agent of log.ran)
    if (
      !hubs.includes(agent) &&
      !failed.includes(agent) &&
      !(mayRun.has(agent) && (spoilt || course.involved.has(agent) || agent === log.planned!.opener))
    )
      problems.push(`code ran at ${agent}, which has taken no message`);
  return problems;
}

function faultsOfHearing(log: Log, { events }: Course, agent: string, failed: string[], whole: boolean): string[] {
  const { spec, cast } = log.planned!;
  const sent = events.flatMap(({ from, sends }) =>
    sends
      .filter(({ to }) => to.includes(agent))
      .map(({ message, payload }) => ({ from, message, payload: plain(payload) })),
  );
  const heard = (log.heard.get(agent) ?? []).map((one) => ({ ...one, payload: plain(one.payload) }));
  const all = [...cast.values()].flat();
  const sound = all.filter((sender) => !failed.includes(sender));
  // One list for all that have not failed, so that no compensation overtakes what it undoes.
  const streams = spec.concurrent ? all.map((sender) => [sender]) : [sound, ...failed.map((sender) => [sender])];
  return streams.flatMap((senders) => {
    const [due = [], got = []] = [sent, heard].map((list) => list.filter(({ from }) => senders.includes(from)));
    const isWhole = whole && !senders.some((sender) => failed.includes(sender));
    if (isDeepStrictEqual(got, isWhole ? due : due.slice(0, got.length))) return [];
    const [a, b] = [due, got].map((list) => list.map(({ from, message }) => `${from}:${message}`).join(" "));
    return `lost, repeated, misordered or changed: ${agent} was sent [${a}] and heard [${b}]`;
  });
}
