// Holds what happened against the plan and the reference semantics, which share no code with the runtime.
import { isDeepStrictEqual } from "node:util";
import { follow } from "../reference/follow.js";
import type { Log } from "./episode.js";
import { misdeliveries, plain } from "./payloads.js";
import { SILENCE, type Outage, type Plan, type Planned } from "./plan.js";
import { judgeRegions } from "./regions/judge.js";

export interface Verdict {
  /** "finished", or the fault that explains why not. */
  readonly ending: string;
  readonly problems: readonly string[];
}

export function judge(plan: Plan, log: Log): Verdict {
  if (!log.planned) return { ending: "unplanned", problems: ["nobody started this conversation"] };
  if (log.planned.spec.protocol.regions) return judgeRegions(plan, log);
  const { cast } = log.planned;
  const members = [...cast.values()].flat();
  const problems: string[] = [];

  const causes = log.abandonments.map((event) => {
    const cause = explanation(plan, log, members, event);
    if (!cause) problems.push(`unexplained at ${event.agent}, at ${Math.round(event.time)} ms: ${event.detail}`);
    return cause ?? "unexplained";
  });
  const ending = causes[0] ?? (log.crashed.size > 0 ? "restart" : "finished");
  return { ending, problems: [...problems, ...faultsOfRun(log, ending)] };
}

/** Unless its `ending` is "finished", the run and what each agent has heard of it may stop early. So may what the `absent` has. */
export function faultsOfRun(log: Log, ending: string, absent?: string): string[] {
  const { spec, cast } = log.planned!;
  const members = [...cast.values()].flat();
  const problems: string[] = [];
  const { events } = log.transcript;
  if (namedTwice(log)) return faultsOfRepeat(log, ending);
  const { failedAt, finals } = follow(spec.file, spec.protocol.name, Object.fromEntries(cast), events);
  if (failedAt !== undefined) problems.push(`no run allows event ${failedAt + 1}: ${JSON.stringify(events[failedAt])}`);
  else if (ending === "finished" && finals.size === 0) problems.push("every part ended, but the run is not complete");

  if (spec.completion) problems.push(...faultsWithNotices(log, ending));

  problems.push(...misdeliveries(events));

  for (const agent of members) {
    const sent = events.flatMap(({ from, sends }) =>
      sends.filter(({ to }) => to.includes(agent)).map(({ message, payload = {} }) => ({ from, message, payload })),
    );
    const heard = (log.heard.get(agent) ?? []).map((one) => ({ ...one, payload: plain(one.payload) }));
    // Only the end of what was sent may be missing, and only if the agent's part was cut short.
    const whole = ending === "finished" && !log.dropped.has(agent) && agent !== absent;
    const streams = spec.concurrent ? members.map((sender) => [sender]) : [members];
    for (const senders of streams) {
      const [due = [], got = []] = [sent, heard].map((list) => list.filter(({ from }) => senders.includes(from)));
      if (isDeepStrictEqual(got, whole ? due : due.slice(0, got.length))) continue;
      const [a, b] = [due, got].map((list) => list.map(({ from, message }) => `${from}:${message}`).join(" "));
      problems.push(`lost, repeated, misordered or changed: ${agent} was sent [${a}] and heard [${b}]`);
    }
  }
  return problems;
}

/** The agent that an event has named although it was not new, if there is one. */
export function namedTwice({ recruits, transcript }: Log): string | undefined {
  const picked = transcript.events.flatMap(({ picks = {} }) => Object.values(picks).flat());
  return picked.find((agent) => recruits.repeated.has(agent));
}

/** Such a run may finish only if the agent has had just one of its two parts, so that another could have had the other. */
function faultsOfRepeat(log: Log, ending: string): string[] {
  if (ending !== "finished" || log.dropped.size > 0) return [];
  const { spec, cast } = log.planned!;
  const { events } = log.transcript;
  const twice = namedTwice(log)!;
  const late = spec.protocol.roles.filter((role) => role.late).map(({ name }) => name);
  const fixed = spec.protocol.roles.filter((role) => !role.late).map(({ name }) => name);
  const holds = (agents: readonly string[] | undefined) => agents?.includes(twice) === true;
  const parts = [
    ...fixed.filter((role) => holds(cast.get(role))).map((role) => ({ role, at: -1 })),
    ...events.flatMap(({ picks = {} }, at) => late.filter((role) => holds(picks[role])).map((role) => ({ role, at }))),
  ];
  // It keeps one part, and an agent that is never reached gets the other.
  const fits = parts.some((kept) => {
    const other = parts.find((part) => part !== kept);
    const swap = (agents: readonly string[]) => agents.map((agent) => (agent === twice ? "unreached" : agent));
    const listed = new Map([...cast].map(([role, agents]) => [role, agents.filter((agent) => agent !== twice)]));
    listed.get(kept.role)!.push(twice);
    if (other) listed.get(other.role)!.push("unreached");
    const renamed = events.map((event, at) =>
      at === other?.at ? { ...event, picks: { ...event.picks, [other.role]: swap(event.picks![other.role]!) } } : event,
    );
    return follow(spec.file, spec.protocol.name, Object.fromEntries(listed), renamed).finals.size > 0;
  });
  return fits ? [] : [`${twice} was named although it was not new, and the run has finished with it in both parts`];
}

function faultsWithNotices({ planned, completed, ran, shown }: Log, ending: string): string[] {
  const { spec, cast, opener } = planned!;
  const { failedAt, finals, choosers } = follow(
    spec.file,
    spec.protocol.name,
    Object.fromEntries(cast),
    completed,
    spec.completion,
  );
  if (failedAt !== undefined)
    return [`no run with notices allows event ${failedAt + 1}: ${JSON.stringify(completed[failedAt])}`];
  const sends = completed.flatMap((event) => event.sends);
  const mayRun = new Set([opener, ...choosers, ...sends.flatMap(({ to }) => to)]);
  return [
    ...(ending === "finished" && finals.size === 0 ? ["every part ended, but a notice is still due"] : []),
    ...[...ran].filter((agent) => !mayRun.has(agent)).map((agent) => `code ran at ${agent}, which had only notices`),
    ...[...shown]
      .filter((name) => !sends.some(({ message }) => message === name))
      .map((name) => `a handler was shown ${name}, which nobody sent`),
  ];
}

/** With late roles, a first message to an agent whose part is over counts as refused. */
export function isAfterEnd({ spec }: Planned, reason: string): boolean {
  return reason === "ended" || (reason === "refused" && spec.protocol.roles.some(({ late }) => late));
}

/** Loss and the other faults of single datagrams explain nothing, and nor does a partition shorter than the silence. */
function explanation(plan: Plan, log: Log, members: string[], event: Log["abandonments"][number]): string | undefined {
  const { reason, blamed, time } = event;
  if (reason === "handler") return log.cut ? "too long" : undefined;
  if (isAfterEnd(log.planned!, reason) && namedTwice(log))
    return reason === "refused" ? "named twice" : "after a refusal";
  if (reason === "ended" || reason === "refused") {
    // A new process does not know the conversation, and that is all it can say to a sender that never met the old one.
    const alike = log.abandonments.filter((other) => other.reason === reason && other.time <= time);
    if (alike.some((other) => other.blamed && log.crashed.has(other.blamed))) return "restart";
  }
  if (isAfterEnd(log.planned!, reason)) {
    // The agent had given up earlier, and the word of that was cut off.
    const earlier = log.abandonments.find(
      (other) =>
        !isAfterEnd(log.planned!, other.reason) && other.time <= time && (blamed ?? other.agent) === other.agent,
    );
    return earlier && explanation(plan, log, members, earlier);
  }
  const explains = ({ kind, from, until, agents }: Outage): boolean => {
    const inside = members.filter((member) => agents.includes(member));
    if (from > time || inside.length === 0) return false;
    const silences = reason === "silent" && until - from >= SILENCE && log.startedAt < until + SILENCE;
    if (kind === "partition") return silences && inside.length < members.length;
    // A member that is dropped takes nobody with it.
    if (inside.every((member) => log.dropped.has(member) && member !== event.agent)) return false;
    // Under heavy loss, the next process may not get its word through before the silence of the last has run out.
    const died = reason === "silent" && inside.some((member) => log.crashed.has(member));
    return (silences || died || reason === "restarted") && (blamed === undefined || inside.includes(blamed));
  };
  return plan.outages.find(explains)?.kind;
}
