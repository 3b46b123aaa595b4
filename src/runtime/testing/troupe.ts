// A whole cast on one network, for one conversation.
import type { Agents } from "../../machine/agents.js";
import { memberKey } from "../../machine/keys.js";
import type { Protocol } from "../../machine/machine.js";
import type { Agent, AgentSettings } from "../host/agent.js";
import type { Outcome } from "../host/handlers.js";
import { openAgent } from "../agent/live-agent.js";
import type { AnyRole, Role, Shape } from "../host/role.js";
import type { Tracer } from "../core/trace.js";
import type { Socket } from "../link/socket.js";

/** Each role's agents are named after it: `buyer`, or `voters1` and `voters2`. A group has its least size, or 3 if that is more. */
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
    roles.map(({ name, least }) => {
      const count = given.get(name) ?? Math.max(least ?? 0, 3);
      const names = least === undefined ? [""] : Array.from({ length: count }, (_, index) => String(index + 1));
      return [name, names.map((suffix) => claim(name.toLowerCase() + suffix))];
    }),
  );
}

export interface Performer {
  readonly socket: Socket;
  readonly settings: AgentSettings;
  readonly role: AnyRole;
  readonly input?: unknown;
  readonly timers?: Readonly<Record<string, number | undefined>>;
  readonly window?: number;
  /** Whether a conversation can reach it. */
  readonly joins: boolean;
}

export type Result = { readonly outcome: Outcome<string, unknown> } | { readonly error: unknown };

export class Troupe {
  /** By agent, as their parts end. One that is never reached has none. */
  readonly results = new Map<string, Result>();
  private readonly agents: Agent[] = [];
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
    performers: readonly Performer[],
    opener: string,
    cast: ReadonlyMap<string, Agents>,
    protocol: Protocol,
  ): Promise<void> {
    const trace: Tracer = (happening) => {
      const reached = happening.type === "received" || happening.type === "notice";
      if (reached && !this.results.has(happening.agent)) this.open.add(happening.agent);
      this.tracer(happening);
      this.review();
    };
    const roles = Object.fromEntries(
      protocol.roles.map(({ name, least }) => [
        memberKey(name),
        least === undefined ? cast.get(name)?.[0] : cast.get(name),
      ]),
    );
    const starts: (() => void)[] = [];
    for (const { socket, settings, role, input, timers, window, joins } of performers) {
      const agent = openAgent(socket, settings, { trace, isComplete: () => this.complete, reportsAll: true });
      const typed = role as Role<Shape & { joins: true }, unknown, unknown>;
      const end = (result: Result): void => this.end(agent.name, result);
      this.agents.push(agent);
      if (agent.name === opener) {
        this.open.add(opener);
        starts.push(
          () =>
            void agent.start(typed, { roles, input, timers, window }).then(
              (outcome) => end({ outcome }),
              (error: unknown) => end({ error }),
            ),
        );
      } else if (joins)
        agent.serve(typed, {
          input,
          timers,
          window,
          onOutcome: (outcome) => end({ outcome }),
          onAbandoned: (error) => end({ error }),
        });
    }
    return new Promise((resolve) => {
      this.onQuiet = resolve;
      for (const start of starts) start();
    });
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
    await Promise.all(this.agents.map((agent) => agent.close()));
  }

  private end(agent: string, result: Result): void {
    if (!this.results.has(agent)) this.results.set(agent, result);
    this.open.delete(agent);
    this.failed ||= "error" in result;
    this.review();
  }
}
