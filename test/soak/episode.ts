// Runs a plan on real agents in virtual time, and writes down what happens.
import { memberKey } from "../../src/machine/keys.js";
import type { Machine, Pick } from "../../src/machine/machine.js";
import { allReceptions } from "../../src/machine/step.js";
import type { State } from "../../src/runtime/core/state.js";
import { reachedBy, type Trace, type TracedEvent } from "../../src/runtime/core/trace.js";
import type { Agent } from "../../src/runtime/host/agent.js";
import { openAgent } from "../../src/runtime/agent/live-agent.js";
import { assemble, moveHandlers } from "../../src/runtime/host/assemble.js";
import type { Conversation } from "../../src/runtime/host/handlers.js";
import type { AgentEvent } from "../../src/runtime/host/monitor.js";
import type { PromptContext } from "../../src/runtime/host/prompt.js";
import { codeOf, type Role, type Shape } from "../../src/runtime/host/role.js";
import { AbandonedError } from "../../src/runtime/abandonment.js";
import type { Program } from "../../src/runtime/program/program.js";
import { seeded } from "../../src/runtime/random.js";
import { generateKey } from "../../src/runtime/security/keys.js";
import { credentialsOf } from "../../src/runtime/security/roster.js";
import { SecureSocket } from "../../src/runtime/security/secure-socket.js";
import { randomRole } from "../../src/runtime/testing/random-player.js";
import { recorder } from "../../src/runtime/testing/recorder.js";
import { Tempo } from "../../src/runtime/testing/tempo.js";
import { Transcript } from "../../src/runtime/testing/transcript.js";
import { memoryNetwork } from "../../src/runtime/transports/memory.js";
import type { LoggedEvent } from "../reference/follow.js";
import { throughBytes } from "../runtime/store/through-bytes.js";
import { connectionsOf } from "./connections.js";
import { madeFor } from "./payloads.js";
import { SILENCE, type Outage, type Plan, type Planned } from "./plan.js";
import { Recruits } from "./recruits.js";
import type { Timed } from "./regions/course.js";
import { Debts } from "./regions/debts.js";
import { lossWatcher } from "./regions/heavy-loss.js";
import { isDue, outageOf } from "./regions/strikes.js";
import { atRandomMoment, interruptTimers } from "./regions/timing.js";

/** Past this an observer throws, as random choices and timers can stay in a loop for long. */
const MAX_EVENTS = 120;
const IDLE = 20 * 60_000;
/** Beyond the longest wait that the runtime documents, of 120 silences. */
const HORIZON = 3 * 3_600_000;

export class Log {
  planned: Planned | undefined;
  startedAt = 0;
  cut = false;
  recruits = new Recruits();
  readonly transcript = new Transcript([]);
  /** The events of the completed protocol: those of the transcript with their notices, and the notices of their own. */
  readonly completed: LoggedEvent[] = [];
  /** The agents of which any code has run. */
  readonly ran = new Set<string>();
  /** The messages that handlers found as their prompts' `event`. */
  readonly shown = new Set<string>();
  /** By agent, what its handlers were given. */
  readonly heard = new Map<string, { from: string; message: string; payload: unknown }[]>();
  readonly dropped = new Set<string>();
  /** The agents whose part has begun and not ended. */
  readonly open = new Set<string>();
  /** The agents that crashed while they had a part. */
  readonly crashed = new Set<string>();
  readonly abandonments: Extract<AgentEvent, { type: "abandoned" }>[] = [];
  /** By agent, unless it has ended early. */
  readonly finals = new Map<string, string>();
  /** The rest is kept only if the protocol has regions. */
  readonly traces: Timed[] = [];
  debts = new Debts();
  /** The strikes that concern it, as they have come. */
  readonly outages: Outage[] = [];
  readonly contexts = new Map<string, Conversation>();

  add(from: string, event: TracedEvent): void {
    const { events } = this.transcript;
    const { length } = events;
    this.transcript.add(from, event);
    // Until it hears of its drop, a member can go on in private.
    if (this.dropped.has(from) && reachedBy(event).length === 0) return;
    this.completed.push({ from, sends: [], ...events[length], notices: Object.fromEntries(event.notices) });
  }
}

export interface Episode {
  readonly logs: ReadonlyMap<string, Log>;
  readonly datagrams: { readonly sent: number; readonly lost: number };
  /** What went wrong outside any one conversation. */
  readonly problems: readonly string[];
}

/** Unless `afterStep` is given, each step has only what a store would have kept of the one before. */
export async function runEpisode(
  plan: Plan,
  watch?: (event: AgentEvent) => void,
  afterStep = throughBytes,
): Promise<Episode> {
  const { seed, rates, latency } = plan;
  const hasRegions = plan.specs.some(({ protocol }) => protocol.regions);
  // A network heals all its partitions at once, so those of strikes are kept here.
  const cuts: Outage[] = [];
  const tap = ({ from, to, time }) =>
    !cuts.some(({ until, agents: [one], other }) => {
      const far = from === one ? to : to === one ? from : undefined;
      return time < until && far !== undefined && (other ?? far) === far;
    });
  const network = memoryNetwork({ ...rates, seed, latency, rush: true, tap });
  const { clock } = network;
  const random = seeded(seed + 0.25);
  const tempo = new Tempo(random, plan.beat);
  const logs = new Map<string, Log>();
  const logOf = (id: string) => logs.get(id) ?? logs.set(id, new Log()).get(id)!;
  const cutByLoss = lossWatcher(plan, () => [
    ...plan.outages,
    ...cuts,
    ...[...logs.values()].flatMap((log) => log.outages),
  ]);
  const problems: string[] = [];
  const record = recorder((happening) => {
    const log = logOf(happening.conversation);
    if (happening.type === "dropped") {
      log.dropped.add(happening.member);
      log.transcript.drop(happening.member);
    }
    if (happening.type === "sent") log.add(happening.agent, happening.event);
    tempo.turn();
  });

  function watchRegions(trace: Trace): void {
    const log = logOf(trace.conversation);
    log.traces.push({ trace, time: clock.now() });
    const strike = log.planned?.strike;
    if (!strike || !isDue(strike, log.traces)) return;
    schedule(strike.delay, async () => {
      const outage = outageOf(strike, [...log.planned!.cast.values()].flat(), log.traces, clock.now(), random);
      const [victim = ""] = outage.agents;
      if (outage.kind === "abort" && !(log.contexts.has(victim) && log.open.has(victim))) return;
      if (outage.kind === "partition") return void cuts.push(outage);
      log.outages.push(outage);
      if (outage.kind === "abort") log.contexts.get(victim)!.abort("struck");
      else await suffer(outage);
    });
  }

  function noteDebts(state: State, program: Program): State {
    const next = afterStep(state, program);
    if (program.regions) logOf(state.id).debts.note(next);
    return next;
  }

  function playerOf(machines: readonly Machine[], alive: () => boolean) {
    // Some payloads take several datagrams.
    const payload = (message: string, prompt: PromptContext) =>
      machines[0]?.protocol.name === "Polling" && message !== "stop"
        ? { body: Uint8Array.from({ length: random() ** 4 * 6000 }, () => random() * 256) }
        : madeFor(message, prompt);
    const recruit = (pick: Pick, prompt: PromptContext) => {
      const log = logOf(prompt.conversation.id);
      // An opener's first handler is called before its start is reported.
      if (!log.planned) return network.sleep(0).then(() => recruit(pick, prompt));
      const agents = log.recruits.draw(log.planned, pick, prompt, random, !log.planned.spec.protocol.regions);
      if (agents) return agents;
      log.cut = true;
      throw new Error("long enough");
    };
    const code = codeOf(randomRole(machines, { random, clock, payload, recruit, hesitate: (c) => tempo.hesitate(c) }));
    const note = ({ conversation }): Log => {
      const log = logOf(conversation.id);
      log.ran.add(conversation.self);
      if (hasRegions) log.contexts.set(conversation.self, conversation);
      return log;
    };
    const handler = (machine: Machine, key: string) => (prompt) => {
      const { event } = prompt;
      const { shown } = note(prompt);
      if (event) shown.add(event.message);
      return atRandomMoment(prompt, () => code.of(machine).callback(key)!(prompt), plan, clock, random);
    };
    const observer = (message: string) => (context) => {
      const { heard } = note(context);
      const { self } = context.conversation;
      if (alive())
        heard.set(self, [...(heard.get(self) ?? []), { from: context.from, message, payload: context.payload }]);
    };
    const on = Object.fromEntries(
      machines
        .flatMap(allReceptions)
        .flatMap(([, { message }]) => (message ? [[memberKey(message.name), observer(message.name)]] : [])),
    );
    const limit = (context): void => {
      const log = note(context);
      if ((log.cut ||= log.transcript.events.length >= MAX_EVENTS)) throw new Error("long enough");
    };
    // Observers, since a loop of timers calls no handler.
    const limits = new Proxy({}, { get: () => limit });
    return assemble(machines, (machine) => ({
      ...moveHandlers(machine, (key) => handler(machine, key)),
      init: (_, context) => void note(context),
      end: (context) => void note(context),
      on,
      sent: limits,
      decided: limits,
    })) as Role<Shape & { joins: true }, unknown, unknown>;
  }

  // Small windows, so that short runs fill them.
  const termsOf = (machines: readonly Machine[]) => ({
    timers: { ...tempo.timers(machines), ...interruptTimers(machines, plan, random) },
    window: [1, 2, 3, 256][Math.floor(random() * 4)],
  });

  const keys = plan.keyed ? Object.fromEntries(plan.agents.map((name) => [name, generateKey()])) : undefined;
  const connected = connectionsOf(plan, clock, network.counters);
  async function socketOf(name: string) {
    const socket = connected(await network.open(name));
    if (!keys) return socket;
    // Handshakes draw from the seed, so that a run replays.
    return new SecureSocket(socket, credentialsOf(name, keys[name], keys), (count) =>
      Uint8Array.from({ length: count }, () => random() * 256),
    );
  }

  async function launch(name: string) {
    let alive = true;
    const starting: Planned[] = [];
    const onEvent = (event: AgentEvent): void => {
      if (!alive) return;
      watch?.(event);
      const cut = hasRegions ? cutByLoss(event) : undefined;
      if (cut) cuts.push(cut);
      if (event.type === "started") {
        const log = logOf(event.conversation);
        log.open.add(name);
        if (event.from === undefined) Object.assign(log, { planned: starting.shift(), startedAt: event.time });
      } else if (event.type === "ended" || event.type === "abandoned") {
        const log = logOf(event.conversation);
        if (!log.open.delete(name)) problems.push(`${name} ended ${event.conversation} twice`);
        if (event.type === "abandoned") log.abandonments.push(event);
        else if (!event.early) log.finals.set(name, event.final);
      }
    };
    const settings = { name, silence: SILENCE, idle: IDLE, onEvent };
    const agent: Agent = openAgent(await socketOf(name), settings, {
      trace(trace) {
        if (alive) record(trace);
        if (alive && hasRegions) watchRegions(trace);
      },
      afterStep: (state, program) => (alive ? noteDebts : afterStep)(state, program),
    });
    // Without regions, an agent can also be named for a role for which it was not cast.
    const plays = (machines: readonly Machine[]) =>
      !machines[0]!.protocol.regions ||
      plan.conversations.some(({ cast }) => cast.get(machines[0]!.role)?.includes(name));
    const players = new Map(
      plan.specs
        .flatMap(({ roles }) => roles.filter(plays))
        .map((machines) => [machines, playerOf(machines, () => alive)]),
    );
    for (const [machines, player] of players)
      if (machines[0]?.joins) agent.serve(player, { ...termsOf(machines), onAbandoned: () => {} });
    return {
      async start(planned: Planned): Promise<void> {
        const { spec, cast } = planned;
        const machines = spec.roles.find(([own]) => cast.get(own!.role)?.includes(name))!;
        const roles = Object.fromEntries(
          spec.protocol.roles
            .filter(({ late }) => !late)
            .map(({ name: role, least }) => {
              const agents = cast.get(role)!;
              return [memberKey(role), least === undefined ? agents[0] : agents];
            }),
        );
        starting.push(planned);
        await agent.start(players.get(machines)!, { roles, ...termsOf(machines) }).catch((error) => {
          if (!(error instanceof AbandonedError)) problems.push(`start threw ${String(error)}`);
        });
      },
      crash(): void {
        alive = false;
        network.crash(name);
        for (const log of logs.values()) if (log.open.delete(name)) log.crashed.add(name);
        // Cut off as it is, this only stops its timers.
        void agent.close();
      },
      close: () => agent.close(),
    };
  }

  const agents = new Map<string, Awaited<ReturnType<typeof launch>>>();
  for (const name of plan.agents) agents.set(name, await launch(name));
  let pending = 0;
  function schedule(at: number, task: () => Promise<void>): void {
    pending++;
    void network
      .sleep(at)
      .then(task)
      .catch((error) => problems.push(String(error)))
      .finally(() => pending--);
  }
  async function suffer({ kind, from, until, agents: side }: Outage): Promise<void> {
    const [name = ""] = side;
    if (kind === "partition") network.partition(side);
    else {
      agents.get(name)!.crash();
      agents.delete(name);
    }
    if (kind === "death") return;
    await network.sleep(until - from);
    if (kind === "partition") network.heal();
    else agents.set(name, await launch(name));
  }
  for (const planned of plan.conversations)
    schedule(planned.at, async () => {
      while (!agents.has(planned.opener)) await network.sleep(1000);
      await agents.get(planned.opener)!.start(planned);
    });
  for (const outage of plan.outages) schedule(outage.from, () => suffer(outage));

  const busy = () => pending > 0 || [...logs.values()].some(({ open }) => open.size > 0);
  // It waits a silence more, in which a late duplicate could still reopen a conversation.
  for (let calm = 0; calm < 2 && clock.now() < HORIZON; calm = busy() ? 0 : calm + 1) await network.sleep(SILENCE);
  if (pending > 0) problems.push("hang: a call of start never settled");
  for (const [id, { open }] of logs) if (open.size > 0) problems.push(`hang: ${[...open].join(", ")} in ${id}`);

  let closed = false;
  void Promise.all([...agents.values()].map((agent) => agent.close())).then(() => (closed = true));
  await network.sleep(4 * SILENCE);
  if (!closed) problems.push("hang: an agent did not close");
  for (const log of logs.values()) log.outages.push(...cuts);
  return { logs, datagrams: { ...network.counters }, problems };
}
