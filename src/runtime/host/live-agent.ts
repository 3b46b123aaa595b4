// Wires one agent together: its links, its streams, and the conversations that it plays in.
import type { Agents } from "../../machine/agents.js";
import { machineName } from "../../machine/step.js";
import { DEFAULT_WINDOW } from "../../machine/window.js";
import { textOf, type AbandonedError, type Cause } from "../abandonment.js";
import { tagOf, type Opening } from "../core/packages.js";
import type { Settings } from "../core/state.js";
import type { Tracer } from "../core/trace.js";
import { Endpoint } from "../link/endpoint.js";
import type { Link, LinkListener } from "../link/link.js";
import type { Socket } from "../link/socket.js";
import { checkWindow, shown } from "../quantities.js";
import { seeded, type Random } from "../random.js";
import { onAbort } from "../signals.js";
import { isStreamPackage } from "../stream/packages.js";
import type { IncomingStream, OutgoingStream, ReceiveOptions, StreamOptions } from "../stream/stream.js";
import { Streams } from "../stream/streams.js";
import { Admission } from "./admission.js";
import type { Agent, AgentSettings, Service } from "./agent.js";
import { castOf } from "./cast.js";
import type { Outcome } from "./handlers.js";
import { ClockHolds } from "./handles/clock-holds.js";
import { Directory } from "./handles/directory.js";
import type { Handle } from "./handles/handle.js";
import { openHandle } from "./handles/open-handle.js";
import { checkKey, checkTarget } from "./handles/target.js";
import type { Watcher } from "./handles/watcher.js";
import { Ids } from "./ids.js";
import { LiveConversation, type Host, type Terms } from "./live-conversation.js";
import { Monitor, type AgentStats } from "./monitor.js";
import { Registry } from "./registry.js";
import { codeOf, type AnyRole } from "./role.js";
import { ServedRoles, type ServedRole } from "./served-roles.js";

interface Options {
  readonly input?: unknown;
  readonly timers?: Settings["durations"];
  readonly window?: number;
  readonly signal?: AbortSignal;
  readonly roles?: unknown;
  readonly key?: unknown;
  onOutcome?(outcome: Outcome<string, unknown>): unknown;
  onAbandoned?(error: AbandonedError): unknown;
}

/** For the tools that run whole casts, and so see more than any one agent can. */
export interface Instruments {
  readonly trace?: Tracer;
  readonly afterStep?: Host["afterStep"];
  /** Whether the run is over, asked as the agent closes. Its services then need not end early. */
  readonly isComplete?: () => boolean;
  /** Has `serve` also report the conversations in which the agent has had only notices. */
  readonly reportsAll?: boolean;
}

export function openAgent(socket: Socket, settings: AgentSettings, instruments: Instruments = {}): Agent {
  // The machine's types are erased here. They are those of the handlers that run on it.
  return new LiveAgent(socket, settings, instruments) as Agent;
}

class LiveAgent {
  readonly name: string;
  readonly address: string;
  private readonly host: Host;
  private readonly settings: Settings;
  private readonly registry: Registry;
  private readonly endpoint: Endpoint;
  private readonly ids: Ids;
  private readonly random: Random;
  private readonly served: ServedRoles;
  private readonly directory: Directory;
  private readonly streams: Streams;
  private readonly monitor: Monitor | undefined;
  private readonly totals = { started: 0, ended: 0, abandoned: 0, refused: 0 };
  /** Conversations that may have left the registry, and still wait for user code. */
  private readonly ending = new Set<LiveConversation>();
  private closed: Promise<void> | undefined;

  constructor(
    socket: Socket,
    settings: AgentSettings,
    private readonly instruments: Instruments,
  ) {
    const { name, silence = 30_000, idle = 300_000, onEvent } = settings;
    const { clock } = socket;
    checkDuration("idle", idle);
    this.name = name;
    this.address = socket.address;
    this.settings = { self: name, silence, idle, window: DEFAULT_WINDOW, durations: undefined };
    this.ids = new Ids(socket);
    this.random = seeded(tagOf(this.ids.next()));
    this.served = new ServedRoles(name);
    const admission = new Admission(name, settings);
    const monitor = (this.monitor = onEvent && new Monitor(name, clock, onEvent));
    const link = (peer: string): Link => this.endpoint.link(peer);
    const network = { name, silence, clock, link };
    const streams = (this.streams = new Streams({ ...network, newId: () => this.ids.next() }));
    const registry = (this.registry = new Registry({
      ...network,
      random: this.random,
      admit: (opening, role, from) => this.admit(opening, role, from),
    }));
    this.directory = new Directory(name, registry.agenda, (id) => this.playing(id));
    const listener: LinkListener = {
      receive: (from, reader) => (isStreamPackage(reader.peek()) ? streams : registry).receive(from, reader),
      needs: (idle) => registry.needs(idle) || streams.needs(idle),
      end(ended, why, undelivered) {
        const ofConversations = undelivered.filter((bytes) => !isStreamPackage(bytes[0] ?? 0));
        registry.end(ended, why, ofConversations);
        streams.end(ended, why, undelivered);
      },
    };
    this.endpoint = new Endpoint({
      name,
      socket,
      listener,
      silence,
      onEvent: monitor && ((event) => monitor.emit(event)),
    });
    this.host = {
      clock,
      agenda: registry.agenda,
      admission,
      holds: new ClockHolds(clock),
      trace: monitor ? (trace) => (monitor.trace(trace), instruments.trace?.(trace)) : instruments.trace,
      afterStep: instruments.afterStep,
      link,
      settleSoon: (debtor) => registry.settleSoon(debtor),
      doubt: (doubted) => registry.doubted.add(doubted),
      retired: (conversation) => {
        if (conversation.state.part !== "ended") this.ending.add(conversation);
        registry.retire(conversation);
      },
      ended: (conversation) => this.ended(conversation),
    };
  }

  start(role: AnyRole, options: Options = {}): Promise<Outcome<string, unknown>> {
    return new Promise((resolve, reject) => {
      if (options.key === undefined) {
        const terms = this.terms(role, options, resolve, reject);
        const cast = this.castFor(terms, options);
        this.open(terms, options.signal).apply({ type: "begin", cast });
      } else resolve(this.watched(role, options).display.outcome);
      this.host.agenda.flush();
    });
  }

  async begin(role: AnyRole, options: Options = {}): Promise<Handle> {
    const handle = openHandle(this.watched(role, options), codeOf(role).program);
    this.host.agenda.flush();
    return handle;
  }

  async attach(role: AnyRole, target: unknown): Promise<Handle> {
    const { program, root } = codeOf(role);
    checkTarget(target);
    return openHandle(this.directory.find(root.machine, target), program);
  }

  join(role: AnyRole, options: Options = {}): Promise<Outcome<string, unknown>> {
    return new Promise((resolve, reject) => {
      const terms = this.terms(role, options, resolve, reject);
      const { signal } = options;
      signal?.throwIfAborted();
      const withdraw = (): void => {
        unsubscribe?.();
        this.served.withdraw(served);
      };
      const cancel = (): void => {
        withdraw();
        reject(signal?.aborted ? signal.reason : new Error(`${this.name} has closed before a conversation reached it`));
      };
      const take = (id: string): LiveConversation => {
        withdraw();
        return this.play(terms, id, signal);
      };
      const served: ServedRole = { machine: terms.code.root.machine, once: true, take, cancel };
      this.served.add(served);
      const unsubscribe = signal && onAbort(signal, cancel);
    });
  }

  serve(role: AnyRole, options: Options = {}): Service {
    // They run after the step, and what they throw must end neither the service nor the process.
    const report = (name: string, call: () => unknown): void =>
      void Promise.resolve()
        .then(call)
        .catch((error: unknown) => console.error(`The ${name} of ${this.name} threw.`, error));
    const resolve = (outcome: Outcome<string, unknown>): void => {
      if (options.onOutcome) report("onOutcome", () => options.onOutcome?.(outcome));
    };
    const reject = (error: AbandonedError): void => {
      if (options.onAbandoned) report("onAbandoned", () => options.onAbandoned?.(error));
      else if (error.agent === this.name && error.cause !== undefined) console.error(error);
    };
    const terms = { ...this.terms(role, options, resolve, reject), onlyIfStarted: !this.instruments.reportsAll };
    const served: ServedRole = { machine: terms.code.root.machine, once: false, take: (id) => this.play(terms, id) };
    this.served.add(served);
    return { stop: () => this.served.withdraw(served) };
  }

  openStream(topic: string, options: StreamOptions): OutgoingStream {
    this.checkOpen();
    return this.streams.open(topic, options);
  }

  serveStream(topic: string, reader: (stream: IncomingStream) => unknown, options?: ReceiveOptions): Service {
    this.checkOpen();
    return { stop: this.streams.serve(topic, reader, options) };
  }

  stats(): AgentStats {
    const { totals } = this;
    const { sent, received, dropped, repeats } = this.endpoint.counters;
    return {
      conversations: { open: totals.started - totals.ended - totals.abandoned, ...totals },
      datagrams: { sent, received, dropped },
      repeats,
      streams: this.streams.counts,
      peers: this.endpoint.peers(),
    };
  }

  close(): Promise<void> {
    return (this.closed ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    const { registry } = this;
    const complete = this.instruments.isComplete?.() ?? false;
    this.served.close();
    // A handler may be the caller, and its answer is taken first.
    await Promise.resolve();
    for (const conversation of [...registry.inOrder(), ...this.ending]) conversation.take({ type: "close", complete });
    this.streams.close();
    await registry.close();
    await this.endpoint.close(registry.doubted);
  }

  private checkOpen(): void {
    if (this.closed) throw new Error(`${this.name} has closed`);
  }

  private terms(role: AnyRole, options: Options, resolve: Terms["resolve"], reject: Terms["reject"]): Terms {
    this.checkOpen();
    const code = codeOf(role);
    const { input, timers, window = DEFAULT_WINDOW } = options;
    if (code.root.machine.protocol.fingerprint === undefined)
      throw new TypeError(`${role.name} is a role of a subprotocol; give it under calls`);
    if (!timers && window === DEFAULT_WINDOW) return { code, settings: this.settings, input, resolve, reject };
    const { durations } = code.program;
    for (const [name, duration] of Object.entries(timers ?? {})) {
      if (!durations.has(name))
        throw new RangeError(`${role.name} has no timer ${name}; it has ${[...durations].join(", ") || "none"}`);
      if (duration !== undefined) checkDuration(`the timer ${name}`, duration);
    }
    checkWindow(window);
    return { code, settings: { ...this.settings, window, durations: { ...timers } }, input, resolve, reject };
  }

  /** Checks what only the agent that opens a conversation is given. */
  private castFor({ code }: Terms, { roles, signal }: Options): readonly Agents[] {
    const { machine } = code.root;
    if (!machine.entry)
      throw new TypeError(
        `${machineName(machine)} does not act first, so it cannot open a conversation; use join or serve`,
      );
    const cast = castOf(machine, roles, this.name);
    signal?.throwIfAborted();
    return cast;
  }

  /** Opens a conversation whose outcome goes to a watcher, or finds the one that has the key. */
  private watched(role: AnyRole, options: Options): Watcher {
    const { key, signal } = options;
    if (key !== undefined) checkKey(key);
    const terms = this.terms(role, options, ignore, ignore);
    const cast = this.castFor(terms, options);
    let watcher = key === undefined ? undefined : this.directory.withKey(terms.code.root.machine, key);
    if (!watcher) {
      const conversation = this.open(terms, undefined);
      watcher = this.directory.watch(conversation, key);
      conversation.apply({ type: "begin", cast });
    }
    if (signal) watcher.abortOn(signal);
    return watcher;
  }

  private playing(id: string): LiveConversation | undefined {
    const found = this.registry.conversations.get(tagOf(id)) ?? [...this.ending].find(({ state }) => state.id === id);
    return found?.state.id === id && found.state.part !== "ended" ? found : undefined;
  }

  /** A conversation that this agent opens, before its first step. */
  private open(terms: Terms, signal: AbortSignal | undefined): LiveConversation {
    const { protocol, role } = terms.code.root.machine;
    let id = this.ids.next();
    while (!this.registry.isFree(id)) id = this.ids.next();
    this.monitor?.emit({ type: "started", conversation: id, protocol: protocol.name, role });
    return this.create(terms, id, signal, true);
  }

  /** Takes part in a conversation that has reached this agent. */
  private play(terms: Terms, id: string, signal?: AbortSignal): LiveConversation {
    const conversation = this.create(terms, id, signal, false);
    conversation.apply({ type: "begin", cast: undefined });
    return conversation;
  }

  private create(terms: Terms, id: string, signal: AbortSignal | undefined, opens: boolean): LiveConversation {
    const seed = 1 + Math.floor(this.random() * 2 ** 30);
    const until = signal && abortedBy(signal, terms, () => conversation.abort(textOf(signal.reason), signal.reason));
    const conversation: LiveConversation = new LiveConversation(
      this.host,
      until ?? terms,
      id,
      opens,
      seed,
      this.totals.started++,
    );
    this.registry.add(conversation);
    return conversation;
  }

  private ended(conversation: LiveConversation): void {
    const { error, state } = conversation;
    const { id, final = "", early } = state;
    if (this.ending.size > 0) this.ending.delete(conversation);
    this.totals[error ? "abandoned" : "ended"]++;
    if (error) this.monitor?.abandoned(id, error);
    else this.monitor?.emit({ type: "ended", conversation: id, final, ...(early && { early }) });
  }

  private admit(opening: Opening, role: string, from: string): LiveConversation | Cause {
    const { admission } = this.host;
    const invitation = { from, protocol: opening.protocol, role, conversation: opening.id };
    // The hook may stop the service or close the agent, so the role is looked up again after it.
    const first = this.served.find(opening, role);
    const served = "reason" in first ? first : (admission.refusal(invitation) ?? this.served.find(opening, role));
    if ("reason" in served) {
      const { reason, detail, error } = served;
      this.totals.refused++;
      this.monitor?.emit({
        type: "refused",
        ...invitation,
        reason,
        detail: error === undefined ? detail : `admit threw: ${textOf(error)}`,
      });
      return served;
    }
    this.monitor?.emit({ type: "started", ...invitation });
    const conversation = served.take(opening.id);
    conversation.place = admission.seat(conversation.program.service ? conversation : undefined, from);
    return conversation;
  }
}

function ignore(): void {}

/** The same terms, but that `abort` is called if the signal aborts before the outcome. */
function abortedBy(signal: AbortSignal, terms: Terms, abort: () => void): Terms {
  const unsubscribe = onAbort(signal, abort);
  return {
    ...terms,
    resolve: (outcome) => (unsubscribe(), terms.resolve(outcome)),
    reject: (error) => (unsubscribe(), terms.reject(error)),
  };
}

function checkDuration(what: string, duration: number): void {
  if (!(Number.isFinite(duration) && duration >= 0))
    throw new RangeError(`${what} must be a number of milliseconds from 0, but is ${shown(duration)}`);
}
