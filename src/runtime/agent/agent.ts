// An agent: one name on one network, in any number of conversations.
import type { Machine } from "../../machine/machine.js";
import { machineName } from "../../machine/step.js";
import { textOf, type AbandonedError, type Cause } from "../cps/abandonment.js";
import type { Exchange } from "../cps/exchange.js";
import type { Opening } from "../cps/packages.js";
import { Registry } from "../cps/registry.js";
import { Endpoint } from "../link/endpoint.js";
import type { Socket } from "../link/socket.js";
import { seeded } from "../random.js";
import { castOf } from "./cast.js";
import type { Outcome } from "./handlers.js";
import { Ids } from "./ids.js";
import { Play, type Host, type Terms } from "./play.js";
import { programOf, type AnyRole, type Role, type Shape } from "./role.js";
import type { Tracer } from "./trace.js";

export interface AgentSettings {
  readonly name: string;
  /** Milliseconds that a peer may leave datagrams unanswered. By default 30 seconds. */
  readonly silence?: number;
  /** Milliseconds after which a `service` that may not be asked again ends its part. By default 5 minutes. */
  readonly idle?: number;
}

/** `input` can be left out only if `init` does not need it. */
type InputOption<Input> = undefined extends Input ? { readonly input?: Input } : { readonly input: Input };

export type PlayOptions<S extends Shape, Input> = InputOption<Input> & {
  /** Milliseconds, in place of this agent's durations in the specification. */
  readonly timers?: { readonly [Name in S["timer"]]?: number };
};

export type JoinOptions<S extends Shape, Input> = PlayOptions<S, Input> & {
  /** Aborts the conversation, or the wait for one. */
  readonly signal?: AbortSignal;
};

export type StartOptions<S extends Shape, Input> = JoinOptions<S, Input> & { readonly roles: S["cast"] };

export type ServeOptions<S extends Shape, Input, Data> = PlayOptions<S, Input> & {
  readonly onOutcome?: (outcome: Outcome<S["final"], Data>) => void;
  /** Without it, what this agent's own handlers throw is written to the console. */
  readonly onAbandoned?: (error: AbandonedError) => void;
};

type Optional<Input, Options> = undefined extends Input ? [options?: Options] : [options: Options];

export interface Service {
  /** Refuses new conversations. Those that have begun go on. */
  stop(): void;
}

export interface Agent {
  readonly name: string;
  /** Where peers reach it. For UDP, `host:port`. */
  readonly address: string;
  /** Opens a conversation. It rejects with `AbandonedError` if that cannot go on. */
  start<S extends Shape, Input, Data>(
    role: Role<S, Input, Data>,
    options: NoInfer<StartOptions<S, Input>>,
  ): Promise<Outcome<S["final"], Data>>;
  /** Plays the role in the next conversation that reaches this agent. */
  join<S extends Shape & { joins: true }, Input, Data>(
    role: Role<S, Input, Data>,
    ...options: NoInfer<Optional<Input, JoinOptions<S, Input>>>
  ): Promise<Outcome<S["final"], Data>>;
  /** Plays the role in every conversation that reaches this agent. */
  serve<S extends Shape & { joins: true }, Input, Data>(
    role: Role<S, Input, Data>,
    ...options: NoInfer<Optional<Input, ServeOptions<S, Input, Data>>>
  ): Service;
  /** Abandons the conversations in which it still has a part, delivers its last events, and leaves the network. */
  close(): Promise<void>;
}

interface Options {
  readonly input?: unknown;
  readonly timers?: Terms["timers"];
  readonly signal?: AbortSignal;
  readonly roles?: unknown;
  onOutcome?(outcome: Outcome<string, unknown>): void;
  onAbandoned?(error: AbandonedError): void;
}

interface Offer {
  readonly machine: Machine;
  take(opening: Opening): Play;
  cancel?(): void;
}

export function openAgent(socket: Socket, settings: AgentSettings, tracer?: Tracer): Agent {
  // The machine's types are erased here. They are those of the handlers that run on it.
  return new LiveAgent(socket, settings, tracer) as Agent;
}

class LiveAgent {
  readonly name: string;
  readonly address: string;
  private readonly host: Host;
  private readonly endpoint: Endpoint;
  private readonly ids: Ids;
  /** By `Protocol.Role`. One `join` goes before the next, and all of them before a `serve`. */
  private readonly joins = new Map<string, Offer[]>();
  private readonly services = new Map<string, Offer>();
  private closed: Promise<void> | undefined;

  constructor(socket: Socket, { name, silence = 30_000, idle = 300_000 }: AgentSettings, tracer: Tracer | undefined) {
    checkDuration("idle", idle);
    this.name = name;
    this.address = socket.address;
    this.ids = new Ids(socket);
    const registry = new Registry({
      name,
      silence,
      clock: socket.clock,
      link: (peer) => this.endpoint.link(peer),
      admit: (opening, role) => this.admit(opening, role),
    });
    this.endpoint = new Endpoint({ name, socket, listener: registry, silence });
    const random = seeded(Number.parseInt(this.ids.next().slice(0, 12), 16));
    this.host = { name, registry, random, idle, tracer, plays: new Set() };
  }

  start(role: AnyRole, options: Options = {}): Promise<Outcome<string, unknown>> {
    return new Promise((resolve, reject) => {
      const terms = this.terms(role, options, resolve, reject);
      const { machine } = terms.program.root;
      const { name: protocol, fingerprint = "" } = machine.protocol;
      if (!machine.entry)
        throw new TypeError(
          `${machineName(machine)} does not act first, so it cannot open a conversation; use join or serve`,
        );
      const cast = castOf(machine, options.roles, this.name);
      options.signal?.throwIfAborted();
      const { registry } = this.host;
      let id = this.ids.next();
      while (!registry.isFree(id)) id = this.ids.next();
      this.play(terms, { id, protocol, fingerprint }, options.signal, cast);
      registry.agenda.flush();
    });
  }

  join(role: AnyRole, options: Options = {}): Promise<Outcome<string, unknown>> {
    return new Promise((resolve, reject) => {
      const terms = this.terms(role, options, resolve, reject);
      const machine = joinable(terms);
      const { signal } = options;
      signal?.throwIfAborted();
      const queue = this.joins.get(machineName(machine)) ?? [];
      this.joins.set(machineName(machine), queue);
      const withdraw = (): void => {
        signal?.removeEventListener("abort", giveUp);
        queue.splice(queue.indexOf(offer), 1);
      };
      const giveUp = (): void => {
        withdraw();
        reject(signal?.aborted ? signal.reason : new Error(`${this.name} has closed before a conversation reached it`));
      };
      const take = (opening: Opening): Play => {
        withdraw();
        return this.play(terms, opening, signal);
      };
      const offer = { machine, take, cancel: giveUp };
      queue.push(offer);
      signal?.addEventListener("abort", giveUp);
    });
  }

  serve(role: AnyRole, options: Options = {}): Service {
    const resolve = (outcome: Outcome<string, unknown>): void =>
      void (options.onOutcome && queueMicrotask(() => options.onOutcome?.(outcome)));
    const reject = (error: AbandonedError): void => {
      if (options.onAbandoned) queueMicrotask(() => options.onAbandoned?.(error));
      else if (error.agent === this.name && error.cause !== undefined) console.error(error);
    };
    const terms = this.terms(role, options, resolve, reject);
    const machine = joinable(terms);
    const name = machineName(machine);
    if (this.services.has(name)) throw new Error(`${this.name} already serves ${name}`);
    const offer = { machine, take: (opening: Opening) => this.play(terms, opening) };
    this.services.set(name, offer);
    return { stop: () => void (this.services.get(name) === offer && this.services.delete(name)) };
  }

  close(): Promise<void> {
    return (this.closed ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    const { plays, registry } = this.host;
    this.services.clear();
    for (const offer of [...this.joins.values()].flat()) offer.cancel?.();
    // A handler may be the caller, and its step must end first.
    await Promise.resolve();
    for (const play of plays) play.close();
    await registry.close();
    await this.endpoint.close();
  }

  private terms(role: AnyRole, { input, timers }: Options, resolve: Terms["resolve"], reject: Terms["reject"]): Terms {
    if (this.closed) throw new Error(`${this.name} has closed`);
    const program = programOf(role);
    if (program.root.machine.protocol.fingerprint === undefined)
      throw new TypeError(`${role.name} is a role of a subprotocol; give it under calls`);
    for (const [name, duration] of Object.entries(timers ?? {}))
      if (duration !== undefined) checkDuration(`the timer ${name}`, duration);
    return { program, input, timers, resolve, reject };
  }

  private play(terms: Terms, opening: Opening, signal?: AbortSignal, cast?: ReturnType<typeof castOf>): Play {
    if (!signal) return new Play(this.host, terms, opening, cast);
    const abort = (): void => play.abort("aborted", textOf(signal.reason), signal.reason);
    const detached =
      <T>(settle: (value: T) => void) =>
      (value: T): void => {
        signal.removeEventListener("abort", abort);
        settle(value);
      };
    const play = new Play(
      this.host,
      { ...terms, resolve: detached(terms.resolve), reject: detached(terms.reject) },
      opening,
      cast,
    );
    signal.addEventListener("abort", abort);
    return play;
  }

  private admit(opening: Opening, role: string): Exchange | Cause {
    const name = `${opening.protocol}.${role}`;
    const offer = this.joins.get(name)?.[0] ?? this.services.get(name);
    if (!offer) return { reason: "refused", agent: this.name, detail: `it does not serve ${name}` };
    if (offer.machine.protocol.fingerprint !== opening.fingerprint)
      return { reason: "version", agent: this.name, detail: "generate all sides from the same specification" };
    return offer.take(opening).exchange;
  }
}

function joinable({ program: { root } }: Terms): Machine {
  if (root.machine.joins) return root.machine;
  throw new TypeError(`no message can be the first to reach ${machineName(root.machine)}; use start`);
}

function checkDuration(what: string, duration: number): void {
  if (!(duration >= 0 && duration < Infinity))
    throw new RangeError(`${what} must be a number of milliseconds from 0, but is ${duration}`);
}
