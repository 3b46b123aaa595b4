// Holds the end of each interleaving against the reference semantics and the guarantee for regions.
import { isDeepStrictEqual } from "node:util";
import { DROPPED, finalsOf } from "../../../../src/machine/ending.js";
import { isDeferred } from "../../../../src/runtime/core/deferred.js";
import type { Trace } from "../../../../src/runtime/core/trace.js";
import { seeded } from "../../../../src/runtime/random.js";
import { recorder } from "../../../../src/runtime/testing/recorder.js";
import { Transcript } from "../../../../src/runtime/testing/transcript.js";
import { follow, type LoggedEvent } from "../../../reference/follow.js";
import type { Spec } from "../../../soak/library.js";
import { BareAgent, checked, programOf } from "../bare-agent.js";
import { isDead, Search, stepsTo, type Setting, type World } from "./search.js";

export interface Case extends Partial<Omit<Setting, "recruits">> {
  readonly text: string;
  /** The first agent opens. Those of a late role are named in this order. */
  readonly cast: Record<string, string[]>;
  readonly tamper?: (agent: BareAgent) => void;
}

/** One way for it all to end. */
export interface End {
  /** The events, as in `shop:charge`. That of an interrupt has a `!` in place of the colon. */
  readonly run: string;
  readonly fault: string | undefined;
  /** By living agent that any event has reached: its final, or the reason for its error. */
  readonly outcomes: Readonly<Record<string, string>>;
  readonly traces: readonly Trace[];
}

/** Throws at the first fault, with the steps that lead to it. With `walks`, only so many interleavings are drawn. */
export function explore(setting: Case, walks?: { count: number; seed: number }): { ends: End[]; worlds: number } {
  const { text, cast, tamper, faults = [], limits = {}, script = [] } = setting;
  const spec = checked(text);
  const agents = Object.entries(cast).flatMap(([role, names]) =>
    names.map((name) => new BareAgent(name, programOf(spec, role), 2)),
  );
  const search = new Search(agents, { faults, limits, recruits: cast, script }, tamper);
  const judge = new Judge(spec, cast);
  const ends = new Map<string, End>();
  const random = seeded(walks?.seed ?? 1);
  const drawn = walks && Array.from({ length: walks.count }, () => search.walk(cast, random) ?? []).flat();
  for (const world of drawn ?? search.ends(cast)) {
    const { end, problems } = judge.judge(world);
    const steps = problems.length > 0 ? stepsTo(world).filter(({ what }) => !what.endsWith("probes")) : [];
    if (problems.length > 0)
      throw new Error([...problems, end.run, ...steps.slice(0, 150).map(({ what }) => what)].join("\n"));
    ends.set(JSON.stringify([end.run, end.fault, end.outcomes]), end);
  }
  return { ends: [...ends.values()], worlds: search.worlds };
}

class Judge {
  private readonly verdicts = new Map<string, ReturnType<typeof follow>>();

  constructor(
    private readonly spec: Spec,
    private readonly cast: Record<string, string[]>,
  ) {}

  judge(world: World): { end: End; problems: string[] } {
    const { spec, cast, verdicts } = this;
    const { fault } = world;
    const traces = stepsTo(world).flatMap((step) => step.traces);
    const agents = world.locals.map(({ agent }) => agent);
    const { events, transcript } = logOf(agents, traces);
    const living = agents.filter(({ name, kept }) => kept.state && !isDead(world, name));
    const playing = living.filter(({ kept }) => !isDeferred(kept.state!, 0));
    const found = traces.flatMap((trace) => (trace.type === "failed" ? trace.member : []));
    const failed = [...new Set([...found, ...(fault && fault.kind !== "cut" ? fault.agents : [])])];
    const marksOf = (name: string) =>
      traces.flatMap((trace) => (trace.type === "mark" && trace.agent === name ? trace.interrupted : []));
    const observed = { failed, marks: Object.fromEntries(agents.map(({ name }) => [name, marksOf(name)])) };
    const key = JSON.stringify([events, observed]);
    if (!verdicts.has(key))
      verdicts.set(key, follow(spec.file, spec.protocol.name, cast, events, spec.completion, observed));
    const judged = verdicts.get(key)!;

    const isOut = (name: string) => failed.includes(name) || judged.failed.has(name) || transcript.isDropped(name);
    const errors = playing.filter(({ name, kept }) => kept.error && !isOut(name));
    const problems = living.flatMap(({ name, kept }) => (kept.state!.part === "ended" ? [] : `${name} hangs`));
    if (!fault && found.length > 0) problems.push(`${found.join()} is taken for failed`);
    if (!fault || mustBeHandled(world, traces))
      problems.push(...errors.map(({ name, kept }) => `${name} was abandoned, ${kept.error}`));
    if (!judged.ok) problems.push("the events are no run of the chart");
    else if (errors.length === 0 && judged.finals.size === 0 && !(fault && fault.kind !== "cut" && !found.length))
      problems.push("the run is not complete");
    if (errors.length === 0) problems.push(...judged.wrongMarks.map((name) => `${name} has had the wrong marks`));
    for (const { name, kept } of errors.length === 0 && judged.finals.size > 0 ? playing : []) {
      const final = kept.state!.final ?? "";
      if (!isOut(name) && !finalsOf(final).some((one) => judged.finals.has(one)))
        problems.push(`${name} ends in ${final}`);
    }
    for (const { name, kept } of playing)
      if (kept.state!.final === DROPPED && !isOut(name)) problems.push(`${name} is dropped`);
    const mayMiss = (name: string) => errors.length > 0 || isOut(name);
    for (const [name, view] of transcript.views)
      problems.push(...misheard(name, view, events, mayMiss, spec.concurrent));

    const run = events.map(
      ({ from, sends, decides, interrupt }) => `${from}${interrupt ? "!" : ":"}${sends[0]?.message ?? decides?.[0]}`,
    );
    const outcomes = playing.map(({ name, kept }) => [name, kept.error?.split(":")[0] ?? kept.state!.final!]);
    const end = {
      run: run.join(" "),
      fault: fault && `${fault.kind} ${fault.agents.join(" ")}`,
      outcomes: Object.fromEntries(outcomes),
      traces,
    };
    return { end, problems };
  }
}

function logOf(agents: readonly BareAgent[], traces: readonly Trace[]) {
  const transcript = new Transcript(agents.map(({ name }) => name));
  const events: LoggedEvent[] = [];
  const record = recorder((happening) => {
    if (happening.type === "dropped") transcript.drop(happening.member);
    if (happening.type !== "sent") return;
    transcript.add(happening.agent, happening.event);
    const event = transcript.events[events.length];
    if (event) events.push({ ...event, interrupt: happening.interrupts === true });
  });
  for (const trace of traces) {
    record(trace);
    if (trace.type === "received") transcript.received(trace.agent, trace.from, trace.message);
  }
  return { events, transcript };
}

/** A guarded member has died or aborted, and its region has not ended in some other way first. */
function mustBeHandled(world: World, traces: readonly Trace[]): boolean {
  const { fault } = world;
  if (!fault || fault.kind === "cut" || fault.guardedIn.length === 0) return false;
  const entry = fault.guardedIn.at(-1);
  const first = stepsTo(world).find(({ abandons }) => abandons && !fault.agents.includes(abandons))?.abandons;
  const { state } = world.locals.find(({ agent }) => agent.name === first)?.agent.kept ?? {};
  const isKeeper = traces.some((trace) => trace.type === "entered" && trace.entry === entry && trace.agent === first);
  // One that is no member, or does not know it yet, abandons when it finds the failure.
  if (!isKeeper && !state?.threads[0]!.regions?.memberships.some((one) => one.entry === entry)) return false;
  const ends = (trace: Trace) => trace.type === "left" && trace.entry === entry;
  const decisive = stepsTo(world).find((step) => step.traces.some((trace) => ends(trace) || trace.type === "failed"));
  if (!decisive || decisive.abandons) return true;
  return !decisive.traces.some(ends) && traces.some((trace) => trace.type === "interrupting" && trace.entry === entry);
}

/** Each message comes once, in order, and on its own side of every interrupt. */
function misheard(
  name: string,
  view: readonly { from: string; message: string }[],
  events: readonly LoggedEvent[],
  mayMiss: (agent: string) => boolean,
  concurrent: boolean,
): string[] {
  let interrupts = 0;
  const due = events.flatMap(({ from, sends, interrupt }) => {
    // An interrupt in one dialogue is neither before nor after the events of another.
    interrupts += Number(interrupt && !concurrent);
    return sends.flatMap(({ to, message }) => (to.includes(name) ? { from, message, interrupts } : []));
  });
  const sides: number[] = [];
  for (const { from, message } of view) {
    const at = due.findIndex((one) => one.from === from);
    if (due[at]?.message !== message) return [`${name} heard ${message} of ${from} out of turn`];
    sides.push(due.splice(at, 1)[0]!.interrupts);
  }
  if (
    !isDeepStrictEqual(
      sides,
      sides.toSorted((a, b) => a - b),
    )
  )
    return [`${name} heard an event after its interrupt`];
  return due.flatMap(({ from, message }) => (mayMiss(name) || mayMiss(from) ? [] : `${name} never heard ${message}`));
}
