// A whole cast on one network, for one conversation.
import type { Agents } from "../../machine/agents.js";
import { memberKey } from "../../machine/keys.js";
import type { Protocol } from "../../machine/machine.js";
import type { Agent, AgentSettings } from "../host/agent.js";
import type { Outcome } from "../host/handlers.js";
import { openAgent } from "../agent/live-agent.js";
import type { Retry } from "../host/retries.js";
import type { AnyRole, Role, Shape } from "../host/role.js";
import type { Tracer } from "../core/trace.js";
import type { Socket } from "../link/socket.js";
import { Life } from "./life.js";
import { USUAL_SIZE } from "./recruits.js";

/**
 * Each role's agents are named after it: `buyer`, or `voters1` and `voters2`. A group has its least size, or 3 if that
 * is more. A late role has none yet.
 */
export function castFor(
  { name: protocol, roles }: Protocol,
  sizes: Readonly<Record<string, number | undefined>>,
): Map<string, Agents> {
  const given = new Map(Object.entries(sizes));
  for (const [name, size] of given) {
    const least = roles.find((role) => role.name === name)?.least;
    if (least === undefined) throw new RangeError(`${protocol} has no group ${name}`);
    if (size !== undefined && !(Number.isInteger(size) && size >= least))
      throw new RangeError(
        `${name} needs a whole number of members from ${least}, but has ${typeof size === "string" ? JSON.stringify(size) : size}`,
      );
  }
  const taken = new Set<string>();
  const claim = (name: string): string => (taken.has(name) ? claim(`${name}_`) : (taken.add(name), name));
  return new Map(
    roles.map(({ name, least, late }) => {
      if (late) return [name, []];
      const count = given.get(name) ?? Math.max(least ?? 0, USUAL_SIZE);
      const names = least === undefined ? [""] : Array.from({ length: count }, (_, index) => String(index + 1));
      return [name, names.map((suffix) => claim(name.toLowerCase() + suffix))];
    }),
  );
}

export interface Playing {
  readonly input?: unknown;
  readonly timers?: Readonly<Record<string, number | undefined>>;
  readonly window?: number;
  readonly retry?: Retry;
  /** Whether a conversation can reach it. */
  readonly joins: boolean;
}

export interface Performer extends Playing {
  readonly socket: Socket;
  readonly settings: AgentSettings;
  readonly role: AnyRole;
  /** It may be killed. */
  readonly mortal?: boolean;
}

export type Result = { readonly outcome: Outcome<string, unknown> } | { readonly error: unknown };

/** One agent's share in the conversation. */
export interface Part {
  /** The cast, if this agent opens the conversation. */
  readonly roles: object | undefined;
  readonly trace: Tracer;
  /** Only the first result counts. */
  readonly end: (result: Result) => void;
}

/** A performer that opens its own agent, as often as it needs to. */
export interface Restarter {
  readonly name: string;
  perform(part: Part): void;
  /** Ends its part as a service, which closing an agent with a store does not. */
  conclude(): Promise<void>;
  close(): Promise<void>;
}

/** An agent with a store has a `key`, by which it finds the conversation that it has opened. */
export function playOn(agent: Agent, role: AnyRole, playing: Playing, { roles, end }: Part, key?: string): void {
  const { input, timers, window, retry, joins } = playing;
  const typed = role as Role<Shape & { joins: true }, unknown, unknown>;
  const onOutcome = (outcome: Outcome<string, unknown>): void => end({ outcome });
  const onAbandoned = (error: unknown): void => end({ error });
  if (roles) {
    // It may still have to relay for others once its outcome has been told.
    if (key !== undefined) agent.resume(typed, { retry, onAbandoned });
    agent.start(typed, { roles, input, timers, window, retry, key }).then(onOutcome, onAbandoned);
  } else if (joins) agent.serve(typed, { input, timers, window, retry, onOutcome, onAbandoned });
}

export class Troupe {
  /** By agent, as their parts end. One that is never reached has none. */
  readonly results = new Map<string, Result>();
  private agents: Agent[] = [];
  private readonly lives = new Map<string, Life>();
  private readonly gone = new Set<string>();
  private readonly restarters: Restarter[] = [];
  /** The agents that have been reached, and whose part is not over. */
  readonly open = new Set<string>();
  private onQuiet: (() => void) | undefined;

  private failed = false;
  private complete = false;

  /** `isOver` says whether to stop although these agents still have a part. */
  constructor(
    private readonly tracer: Tracer,
    private readonly isOver: (open: ReadonlySet<string>) => boolean,
  ) {}

  /** Resolves when the part of every agent that has been reached is over, or one of them has failed. */
  perform(
    performers: readonly (Performer | Restarter)[],
    opener: string,
    cast: ReadonlyMap<string, Agents>,
    protocol: Protocol,
  ): Promise<void> {
    const roles = Object.fromEntries(
      protocol.roles
        .filter(({ late }) => !late)
        .map(({ name, least }) => [memberKey(name), least === undefined ? cast.get(name)?.[0] : cast.get(name)]),
    );
    const starts: (() => void)[] = [];
    this.open.add(opener);
    for (const performer of performers) {
      const { name } = "perform" in performer ? performer : performer.settings;
      const part = this.partOf(name, name === opener ? roles : undefined);
      if ("perform" in performer) {
        this.restarters.push(performer);
        performer.perform(part);
        continue;
      }
      const { role } = performer;
      const agent = this.agentOf(performer);
      if (name === opener) starts.push(() => playOn(agent, role, performer, part));
      else playOn(agent, role, performer, part);
    }
    return new Promise((resolve) => {
      this.onQuiet = resolve;
      for (const start of starts) start();
    });
  }

  /** Brings in an agent that a late role may come to stand for. */
  add(performer: Performer): void {
    playOn(this.agentOf(performer), performer.role, performer, this.partOf(performer.settings.name, undefined));
  }

  /** Stops a mortal performer dead. Nobody is told, and it has no result. */
  kill(name: string): void {
    this.gone.add(name);
    this.lives.get(name)?.end();
    this.agents = this.agents.filter((agent) => agent.name !== name);
    this.open.delete(name);
    this.review();
  }

  /** Closes an agent in the middle of its part, which its peers hear of at once. It has no result. */
  dismiss(name: string): void {
    this.gone.add(name);
    this.open.delete(name);
    void this.agents.find((agent) => agent.name === name)?.close();
  }

  /** Whether every datagram has been acknowledged. */
  get idle(): boolean {
    return this.agents.every((agent) => agent.stats().peers.every(({ backlog }) => backlog === 0));
  }

  review(): void {
    if (this.failed || this.open.size === 0 || this.isOver(this.open)) this.onQuiet?.();
  }

  /** Where the run is `complete`, services end in the final that they are in, and not early. */
  async close(complete: boolean): Promise<void> {
    this.complete = complete;
    for (const one of this.restarters) if (complete && this.open.has(one.name)) await one.conclude();
    await Promise.all([...this.agents, ...this.restarters].map((agent) => agent.close()));
  }

  private readonly trace: Tracer = (happening) => {
    if (this.gone.has(happening.agent)) return;
    const reached = happening.type === "received" || happening.type === "notice";
    if (reached && !this.results.has(happening.agent)) this.open.add(happening.agent);
    this.tracer(happening);
    this.review();
  };

  private partOf(name: string, roles: object | undefined): Part {
    return { roles, trace: this.trace, end: (result) => this.end(name, result) };
  }

  private agentOf({ socket: given, settings, mortal }: Performer): Agent {
    if (mortal) this.lives.set(settings.name, new Life(given));
    const socket = this.lives.get(settings.name)?.socket ?? given;
    const agent = openAgent(socket, settings, { trace: this.trace, isComplete: () => this.complete, reportsAll: true });
    this.agents.push(agent);
    return agent;
  }

  private end(agent: string, result: Result): void {
    if (this.gone.has(agent)) return;
    if (!this.results.has(agent)) this.results.set(agent, result);
    this.open.delete(agent);
    this.failed ||= "error" in result;
    this.review();
  }
}
