// One conversation between real handlers and stand-ins for the other roles, in stepped time.
import type { Agents } from "../../machine/agents.js";
import { memberKey } from "../../machine/keys.js";
import type { Machine, Protocol } from "../../machine/machine.js";
import type { Outcome } from "../host/handlers.js";
import { codeOf, machinesOf, type AnyRole } from "../host/role.js";
import { textOf } from "../abandonment.js";
import type { FaultOptions } from "../transports/faults.js";
import { networkOn } from "../transports/memory.js";
import { checkDuration, checkNumber } from "../quantities.js";
import { FOR_EVER, VirtualClock } from "../transports/virtual-clock.js";
import { watched } from "./assemble.js";
import { durationsOf } from "./durations.js";
import { RoleTestError } from "./failure.js";
import { openersOf, partsOf, type CastMember } from "./opener.js";
import { recorder } from "./recorder.js";
import { Transcript } from "./transcript.js";
import { castFor, Troupe, type Performer } from "./troupe.js";
import type { CastOptions, Companion, Roles } from "./types.js";

export type TrialOptions = CastOptions<Roles> & FaultOptions & Pick<Performer, "input" | "timers" | "window">;

/** That of an agent that is given none. */
const LEAST_SILENCE = 30_000;
/** About two years. */
const LOSSLESS_SILENCE = 2 ** 36;

export class Trial {
  readonly clock = new VirtualClock("stepped");
  readonly cast: ReadonlyMap<string, Agents>;
  readonly parts: readonly CastMember[];
  readonly transcript: Transcript;
  /** The agent under test. */
  readonly self: string;
  readonly seed: number;
  /** Of all timers and deadlines, in milliseconds, with those of `timers` in place of the specification's. */
  readonly durations: readonly number[];
  /** Hears of each event that is not in a dialogue. */
  onTurn: (() => void) | undefined;
  private readonly protocol: Protocol;
  private readonly patience: number;
  private readonly silence: number;
  private readonly troupe: Troupe;
  private readonly real = new Map<string, Companion & Pick<Performer, "timers" | "window">>();
  private readonly pending = new Set<{ place: string }>();
  private closed = false;

  constructor(
    roles: Roles,
    role: AnyRole,
    private readonly options: TrialOptions,
  ) {
    const { seed = 1, patience = 2000, maxEvents = 1, sizes = {}, alongside = [], input, timers, window } = options;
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
    // The stand-ins keep to the specification's durations.
    this.silence = silenceFor([...this.durations, ...written.map(({ milliseconds }) => milliseconds)], options);
    this.cast = castFor(protocol, sizes);
    this.parts = partsOf(ordered, this.cast);
    this.transcript = new Transcript(this.parts.map(({ name }) => name));
    for (const companion of alongside)
      for (const agent of this.agentsOf(companion.role)) this.real.set(agent, companion);
    const [self] = this.agentsOf(role);
    if (self === undefined) throw new RangeError(`${role.name} is under test, so it needs at least one member`);
    this.self = self;
    this.real.set(self, { role, input, timers, window });
    const record = recorder((happening) => {
      if (happening.type !== "sent" || this.closed) return;
      this.transcript.add(happening.agent, happening.event);
      if (happening.thread.partner === undefined) this.onTurn?.();
    });
    this.troupe = new Troupe(record, () => false);
  }

  get cut(): boolean {
    return this.transcript.events.length >= (this.options.maxEvents ?? 1000);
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
    return [...this.pending].map(({ place }) => `${place} never answered`);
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
    const performers = this.parts.map((part): Performer => {
      const real = this.real.get(part.name);
      return {
        ...real,
        socket: socket(part.name),
        settings: { name: part.name, silence: this.silence, idle: FOR_EVER },
        role: real ? watched(real.role, part.machines, this.watch, () => standIn(part)) : standIn(part),
        joins: part.machines[0]?.joins !== undefined,
      };
    });
    void this.troupe.perform(performers, opener, this.cast, this.protocol);
  }

  /** Lets time pass until `done`, a failure, the limit on events, or until nothing more can happen. */
  async playOut(done: () => boolean = () => false): Promise<void> {
    const { clock, troupe } = this;
    const over = (): boolean => done() || this.failed || this.cut || (clock.calm && troupe.open.size === 0);
    for (let seen = -1; !over() && (!clock.calm || seen < this.transcript.events.length);) {
      await clock.run(Number.MAX_SAFE_INTEGER, () => over() || clock.calm);
      seen = this.transcript.events.length;
      await clock.run(clock.now() + this.quiet, over);
    }
  }

  /** Throws if the conversation has been abandoned. The agent at fault has the most to say. */
  verify(): void {
    const errors = [...this.troupe.results.values()].flatMap((result) => ("error" in result ? [result.error] : []));
    const error = errors.find((one) => one instanceof Error && one.cause !== undefined) ?? errors[0];
    if (errors.length > 0) throw this.failure(textOf(error), error);
  }

  failure(problem: string, cause?: unknown): RoleTestError {
    return new RoleTestError(problem, this.seed, [...this.transcript.events], cause);
  }

  /** Ends the parts of services, abandons any others, and lets `end` hooks run. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    let left = false;
    const complete = !this.cut && !this.failed && this.waiting.length + this.pending.size === 0;
    void this.troupe.close(complete).then(() => (left = true));
    await this.clock.run(this.clock.now() + 2 * this.quiet, () => left);
  }

  /** Longer than the silence after which a peer is given up, which housekeeping notices. */
  private get quiet(): number {
    return (4 * this.silence) / 3;
  }

  private agentsOf(role: AnyRole): Agents {
    const { machine } = codeOf(role).root;
    if (machine.protocol !== this.protocol) throw new TypeError(`${role.name} is not a role of ${this.protocol.name}`);
    return this.cast.get(machine.role) ?? [];
  }

  /** Results are handed on in the order of the calls, so that a run does not depend on which I/O is faster. */
  private readonly watch = (promise: PromiseLike<unknown>, place: string): Promise<unknown> => {
    const entry = { place };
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
 * An agent that waits probes a few times in each silence, and every probe costs real time. No agent of a trial crashes,
 * so the silence can grow with the waits. Where datagrams can be lost it grows no further, as it also spaces their repeats.
 */
function silenceFor(durations: readonly number[], { loss, corrupt }: FaultOptions): number {
  const least = loss || corrupt ? LEAST_SILENCE : LOSSLESS_SILENCE;
  return durations.reduce((silence, duration) => Math.max(silence, duration / 2), least);
}
