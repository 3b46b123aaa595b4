// One conversation between real handlers and stand-ins for the other roles, in stepped time.
import type { Agents } from "../../machine/agents.js";
import { memberKey } from "../../machine/keys.js";
import type { Machine, Protocol, Role } from "../../machine/machine.js";
import type { Outcome } from "../host/handlers.js";
import { codeOf, machinesOf, type AnyRole } from "../host/role.js";
import { isThenable } from "../host/thenable.js";
import { AbandonedError, textOf } from "../abandonment.js";
import type { Tracer } from "../core/trace.js";
import type { FaultOptions } from "../transports/faults.js";
import { networkOn } from "../transports/memory.js";
import { checkDuration, checkNumber } from "../quantities.js";
import { FOR_EVER, VirtualClock } from "../transports/virtual-clock.js";
import { downtimeAt, type Crash, type CrashOptions } from "./crash-plan.js";
import { CrashingAgent } from "./crashing-agent.js";
import { durationsOf } from "./durations.js";
import { RoleTestError } from "./failure.js";
import type { Players } from "./interruptions.js";
import type { Life } from "./life.js";
import { openersOf, partsOf, type CastMember } from "./opener.js";
import { recorder } from "./recorder.js";
import { namedIn, Recruits } from "./recruits.js";
import { Transcript, type Failure } from "./transcript.js";
import { castFor, Troupe, type Performer, type Playing } from "./troupe.js";
import type { CastOptions, Companion, Roles } from "./types.js";
import { watched, type Around } from "./watched.js";

export type TrialOptions = CastOptions<Roles> & FaultOptions & Omit<Playing, "joins"> & Pick<CrashOptions, "downtime">;

type RealPlayer = Companion & Omit<Playing, "joins">;

/** That of an agent that is given none. */
const LEAST_SILENCE = 30_000;
/** About two years. */
const LOSSLESS_SILENCE = 2 ** 36;
/** Some 9,000 years, for which peers wait for an agent that has crashed, and its store keeps what has ended. */
const LONG_ENOUGH = 2 ** 48;
/** The reasons that others can give for an agent that has closed. */
const LOSSES: readonly string[] = ["closed", "silent"];

export class Trial {
  readonly clock = new VirtualClock("stepped");
  /** A late role has those who have been named for it, in order. */
  readonly cast: Map<string, Agents>;
  readonly recruits: Recruits;
  readonly protocol: Protocol;
  readonly parts: readonly CastMember[];
  readonly transcript: Transcript;
  /** The agent under test. */
  readonly self: string;
  readonly seed: number;
  /** Of all timers and deadlines, in milliseconds, with those of `timers` in place of the specification's. */
  readonly durations: readonly number[];
  /** The same without those of interrupts. */
  readonly ordinaryDurations: readonly number[];
  /** The stand-in that has been made to fail. */
  casualty: Failure | undefined;
  onTrace: Tracer | undefined;
  /** Hears of each event that is not in a dialogue. */
  onTurn: (() => void) | undefined;
  private readonly patience: number;
  private readonly silence: number;
  private readonly troupe: Troupe;
  private readonly real = new Map<string, RealPlayer>();
  private readonly pending = new Set<{ place: string; life: Life | undefined }>();
  /** By late role, the real handlers of its other agents. */
  private readonly lateCompanions = new Map<string, RealPlayer>();
  private readonly machines: readonly (readonly Machine[])[];
  /** Puts an agent that has just been named on the network. */
  private bringIn: ((part: CastMember) => void) | undefined;
  private crashing: CrashingAgent | undefined;
  private closed = false;

  /** With a `plan`, the agent under test has a store, and crashes at those steps. A function makes its role at each start. */
  constructor(
    roles: Roles,
    private readonly tested: AnyRole | (() => AnyRole),
    private readonly options: TrialOptions,
    private readonly plan?: readonly number[],
  ) {
    const role = this.makeRole();
    const {
      seed = 1,
      patience = 2000,
      maxEvents = 1,
      sizes = {},
      alongside = [],
      input,
      timers,
      window,
      retry,
    } = options;
    checkNumber("seed", seed, "a whole number", Number.isSafeInteger);
    for (const [name, value] of Object.entries({ patience, maxEvents }))
      checkNumber(name, value, "a positive number", (amount) => amount > 0 && amount < 2 ** 31);
    for (const [name, value] of Object.entries(timers ?? {})) if (value !== undefined) checkDuration(name, value);
    const { protocol } = codeOf(role).root.machine;
    if (protocol.fingerprint === undefined)
      throw new TypeError(`${role.name} is a role of a subprotocol; test a role that has it under calls`);
    const machines = Object.values(roles).map((factory): readonly Machine[] => machinesOf(factory) ?? []);
    const ordered = protocol.roles.map(({ name }) => {
      const found = machines.find(([own]) => own?.protocol === protocol && own.role === name);
      if (!found) throw new TypeError(`${role.name} needs the generated ${protocol.name} as the first argument`);
      return found;
    });
    this.seed = seed;
    this.protocol = protocol;
    this.patience = patience;
    const written = durationsOf([...new Set(ordered.flat())]);
    this.durations = written.map(({ name, milliseconds }) => timers?.[name] ?? milliseconds);
    this.ordinaryDurations = durationsOf([...new Set(ordered.flat())], false).map(
      ({ name, milliseconds }) => timers?.[name] ?? milliseconds,
    );
    // The stand-ins keep to the specification's durations.
    const waits = [...this.durations, ...written.map(({ milliseconds }) => milliseconds)];
    this.silence = plan
      ? silenceFor([...waits, (options.downtime ?? 0) / 4], true)
      : silenceFor(waits, !!(options.loss || options.corrupt));
    this.cast = castFor(protocol, sizes);
    this.machines = ordered;
    this.recruits = new Recruits(this.cast, sizes);
    const own = this.roleOf(role);
    // An agent of a late role waits from the start to be named.
    const present = own.late ? new Map(this.cast).set(own.name, [this.recruits.reserve(own.name)]) : this.cast;
    this.parts = partsOf(ordered, present);
    this.transcript = new Transcript(this.parts.map(({ name }) => name));
    for (const companion of alongside) {
      const { name, late } = this.roleOf(companion.role);
      if (late) this.lateCompanions.set(name, companion);
      for (const agent of this.cast.get(name) ?? []) this.real.set(agent, companion);
    }
    const [self] = present.get(own.name) ?? [];
    if (self === undefined) throw new RangeError(`${role.name} is under test, so it needs at least one member`);
    this.self = self;
    this.real.set(self, { role, input, timers, window, retry });
    const record = recorder((happening) => {
      if (happening.type !== "sent" || this.closed) return;
      for (const { role: late, agent } of namedIn(happening.event)) this.named(late, agent);
      this.transcript.add(happening.agent, happening.event, happening.interrupts);
      if (happening.thread.partner === undefined) this.onTurn?.();
    });
    const trace: Tracer = (happening) => {
      record(happening);
      if (!this.closed) this.onTrace?.(happening);
    };
    this.troupe = new Troupe(trace, () => false);
  }

  get cut(): boolean {
    return this.transcript.events.length >= (this.options.maxEvents ?? 1000);
  }

  get crashes(): Crash[] {
    return [...(this.crashing?.crashes ?? [])];
  }

  /** How many points there have been at which the agent under test could crash. */
  get steps(): number {
    return this.crashing?.steps ?? 0;
  }

  get failed(): boolean {
    return [...this.troupe.results.values()].some((result) => "error" in result);
  }

  /** By role, as generated code spells it. */
  get agents(): Record<string, Agents> {
    return Object.fromEntries([...this.cast].map(([role, agents]) => [memberKey(role), agents]));
  }

  /** Those with a part that is not over, apart from services, which may never be asked again. */
  get waiting(): string[] {
    const services = this.protocol.roles.flatMap(({ name, service }) => (service ? (this.cast.get(name) ?? []) : []));
    return [...this.troupe.open].filter((agent) => !services.includes(agent));
  }

  /** The real handlers whose promise has outlasted the clock's patience and is still pending. */
  get unanswered(): string[] {
    return [...this.pending].filter(({ life }) => !life?.isOver).map(({ place }) => `${place} never answered`);
  }

  /** Each role's real agents, and its stand-ins. */
  get players(): Players[] {
    return this.machines.flatMap((machines): Players[] => {
      const name = machines[0]?.role ?? "";
      const reals = [...new Set(this.real.values()), ...this.lateCompanions.values()].filter(
        ({ role }) => this.roleOf(role).name === name,
      );
      const agents = this.cast.get(name) ?? [];
      const isLate = this.protocol.roles.some((role) => role.late && role.name === name);
      const standsIn = isLate ? !this.lateCompanions.has(name) : agents.some((agent) => !this.real.has(agent));
      const players = reals.map((real) => ({ machines, timers: real.timers, code: codeOf(real.role) }));
      return standsIn ? [...players, { machines, count: agents.length }] : players;
    });
  }

  /** Whether the agent is a stand-in, and in the middle of its part. */
  canFail(agent: string): boolean {
    return !this.real.has(agent) && this.troupe.open.has(agent);
  }

  fail(agent: string): void {
    this.casualty = { agent, events: this.transcript.events.length };
    this.transcript.fail(agent);
    this.troupe.dismiss(agent);
  }

  outcomeOf(agent: string): Outcome<string, unknown> | undefined {
    const result = this.troupe.results.get(agent);
    return result && "outcome" in result ? result.outcome : undefined;
  }

  start(
    latency: number,
    standIn: (part: CastMember) => AnyRole,
    choose: (openers: string[]) => string | undefined,
  ): void {
    const { opener: wanted } = this.options;
    const openers = openersOf(this.parts, this.cast)
      .map(({ name }) => name)
      .filter((name) => wanted === undefined || name === wanted || this.cast.get(wanted)?.includes(name));
    const opener = choose(openers);
    if (opener === undefined)
      throw new RangeError(`${wanted ? `${wanted} cannot` : "nobody can"} open ${this.protocol.name} with this cast`);
    const { socket } = networkOn(this.clock, latency, this.options);
    const { clock, seed, plan, silence } = this;
    const wrap = (part: CastMember, role: AnyRole, around: Around): AnyRole =>
      watched(role, part.machines, around, () => standIn(part));
    const playingOf = ({ name, machines }: CastMember): Playing & Pick<Performer, "settings"> => ({
      ...this.real.get(name),
      settings: { name, silence, idle: FOR_EVER, ...(plan && { patience: LONG_ENOUGH, retention: LONG_ENOUGH }) },
      joins: machines[0]?.joins !== undefined,
    });
    const performerOf = (part: CastMember): Performer => {
      const real = this.real.get(part.name);
      const role = real ? wrap(part, real.role, this.around) : standIn(part);
      return { ...playingOf(part), socket: socket(part.name), role };
    };
    this.bringIn = (part) => this.troupe.add(performerOf(part));
    const performers = this.parts.map((part): Performer | CrashingAgent => {
      const { name } = part;
      const real = this.real.get(name);
      if (!plan || !real || name !== this.self) return performerOf(part);
      return (this.crashing = new CrashingAgent({
        ...playingOf(part),
        seed,
        clock,
        plan,
        downtime: (step) => this.options.downtime ?? downtimeAt(seed, step, this.durations),
        events: () => this.transcript.events.length,
        socket: () => socket(name),
        role: (around) => wrap(part, this.crashes.length > 0 ? this.makeRole() : real.role, around),
        watch: this.watch,
      }));
    });
    void this.troupe.perform(performers, opener, this.cast, this.protocol);
  }

  /** Lets time pass until `done`, a failure, the limit on events, or until nothing more can happen. */
  async playOut(done: () => boolean = () => false): Promise<void> {
    const { clock, troupe } = this;
    // A crash can lose an agent's first message, which only housekeeping sends again.
    const allDone = (): boolean =>
      troupe.open.size === 0 && (this.crashes.length === 0 || troupe.results.has(this.self));
    const over = (): boolean => done() || this.failed || this.cut || (clock.calm && allDone());
    const progress = (): number => this.transcript.events.length + this.crashes.length;
    for (let seen = -1; !over() && (!clock.calm || seen < progress());) {
      await clock.run(Number.MAX_SAFE_INTEGER, () => over() || clock.calm);
      seen = progress();
      await clock.run(clock.now() + this.quiet, over);
    }
  }

  /**
   * Throws if the conversation has been abandoned, unless it is `lenient` and the cause is the stand-in that was made to
   * fail. The agent at fault has the most to say.
   */
  verify(lenient = false): void {
    const isExcused = (error: unknown): boolean =>
      lenient && this.casualty !== undefined && error instanceof AbandonedError && LOSSES.includes(error.reason);
    const errors = [...this.troupe.results.values()].flatMap((result) =>
      "error" in result && !isExcused(result.error) ? [result.error] : [],
    );
    const error = errors.find((one) => one instanceof Error && one.cause !== undefined) ?? errors[0];
    if (errors.length > 0) throw this.failure(textOf(error), error);
  }

  failure(problem: string, cause?: unknown): RoleTestError {
    const { seed, transcript, plan, casualty } = this;
    return new RoleTestError(problem, seed, [...transcript.events], cause, plan && this.crashes, casualty);
  }

  /** Ends the parts of services, abandons any others, and lets `end` hooks run. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    let left = false;
    const complete = !this.cut && !this.failed && this.waiting.length + this.unanswered.length === 0;
    void this.troupe.close(complete).then(() => (left = true));
    await this.clock.run(this.clock.now() + 2 * this.quiet, () => left);
  }

  /** Longer than the silence after which a peer is given up, which housekeeping notices. A recovery takes several rounds of that. */
  private get quiet(): number {
    return this.crashes.length > 0 ? 5 * this.silence : (4 * this.silence) / 3;
  }

  private makeRole(): AnyRole {
    return typeof this.tested === "function" ? this.tested() : this.tested;
  }

  private roleOf(role: AnyRole): Role {
    const { machine } = codeOf(role).root;
    const found = machine.protocol === this.protocol && this.protocol.roles.find(({ name }) => name === machine.role);
    if (!found) throw new TypeError(`${role.name} is not a role of ${this.protocol.name}`);
    return found;
  }

  /** Real handlers choose their own names. An agent that is there already is left to refuse. */
  private named(role: string, name: string): void {
    this.cast.set(role, [...(this.cast.get(role) ?? []), name]);
    this.recruits.exclude(name);
    if (this.transcript.views.has(name)) return;
    const companion = this.lateCompanions.get(role);
    if (companion) this.real.set(name, companion);
    this.bringIn?.({ name, machines: this.machines.find(([own]) => own?.role === role) ?? [] });
  }

  private readonly around: Around = (call, place) => {
    const result = call();
    return isThenable(result) ? this.watch(result, place) : result;
  };

  /** Results are handed on in the order of the calls, so that a run does not depend on which I/O is faster. */
  private readonly watch = (promise: PromiseLike<unknown>, place: string, life?: Life): Promise<unknown> => {
    const entry = { place, life };
    this.pending.add(entry);
    const settled = Promise.allSettled([promise]);
    return new Promise((resolve) => {
      this.clock.standStill(async () => {
        let timer: ReturnType<typeof setTimeout> | undefined;
        await Promise.race([settled, new Promise((expire) => (timer = setTimeout(expire, this.patience)))]);
        clearTimeout(timer);
        resolve(promise);
      });
    }).finally(() => this.pending.delete(entry));
  };
}

/**
 * An agent that waits probes a few times in each silence, and every probe costs real time. So the silence grows with the
 * waits. Where datagrams can be lost, as in a crash, it grows no further, as it also spaces their repeats.
 */
function silenceFor(durations: readonly number[], lossy: boolean): number {
  const least = lossy ? LEAST_SILENCE : LOSSLESS_SILENCE;
  return durations.reduce((silence, duration) => Math.max(silence, duration / 2), least);
}
