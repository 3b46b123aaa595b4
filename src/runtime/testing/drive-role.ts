// Runs real handlers against other roles whose every move the test makes.
import { memberKey } from "../../machine/keys.js";
import { assemble, moveHandlers } from "../host/assemble.js";
import type { Chosen } from "../host/choice.js";
import type { Outcome } from "../host/handlers.js";
import { PromptContext } from "../host/prompt.js";
import { codeOf, type AnyRole, type Reachable, type Role, type Shape } from "../host/role.js";
import { textOf } from "../abandonment.js";
import { checkDuration } from "../quantities.js";
import type { TranscriptEvent } from "./transcript.js";
import { Trial, type TrialOptions } from "./trial.js";
import type { Alongside, Moves, Optional, RoleOptions, Roles } from "./types.js";

export interface Actor {
  /** Which member of a group moves. For a late role that is no group, by default the agent that was named last. */
  readonly agent?: string;
  /** For the hub of an `each`: the member in whose dialogue it moves. */
  readonly with?: string;
}

export interface Driver<P extends Roles, Final extends string, Data> {
  /** The agent under test. */
  readonly self: string;
  /** A late role has those who have been named for it so far, in order. */
  readonly cast: { readonly [Name in keyof P]: readonly string[] };
  readonly events: readonly TranscriptEvent[];
  /** The moves of another role, or those that the role under test leaves to `outside`. Each resolves once the real handlers have reacted. */
  as<Name extends keyof P & string>(role: Name, actor?: Actor): Moves<P[Name]>;
  /** Closes the agent of another role in the middle of its part. It resolves once the real handlers have reacted. */
  fail(role: keyof P & string, actor?: Pick<Actor, "agent">): Promise<void>;
  /** What the agent under test has sent since this was last called. */
  sent(): TranscriptEvent["sends"];
  advance(milliseconds: number): Promise<void>;
  /** Lets time pass until the part of the agent under test is over, and ends the test. */
  outcome(): Promise<Outcome<Final, Data>>;
  /** Ends the test where it is. */
  close(): Promise<void>;
}

export type DriveOptions<P extends Roles, S extends Shape, Input> = RoleOptions<P, S, Input> & {
  /** Decides among guards that hold together. By default 1. */
  readonly seed?: number;
};

/** Resolves once the conversation waits for the test. */
export function driveRole<
  P extends Roles,
  S extends Shape,
  Input,
  Data,
  const Others extends readonly AnyRole[] = readonly AnyRole[],
  Absent = never,
>(
  protocol: P,
  role: Reachable<S, Input, Data, Absent>,
  ...options: Optional<NoInfer<Input>, NoInfer<DriveOptions<P, S, Input>> & Alongside<Others>>
): Promise<Driver<P, S["final"], Data | NoInfer<Absent>>>;
export async function driveRole(
  protocol: Roles,
  role: Role<Shape, never, unknown>,
  options: TrialOptions = {},
): Promise<object> {
  const script = new Script(new Trial(protocol, role, options), codeOf(role).program.outside !== undefined);
  await script.advance(0);
  return script;
}

interface Cue {
  readonly prompt: PromptContext;
  readonly answer: (choice: Chosen) => void;
}

/** How long a move may take to win the floor, in virtual milliseconds. */
const FLOOR_WAIT = 1000;

class Script {
  readonly self: string;
  readonly events: readonly TranscriptEvent[];
  private cues: Cue[] = [];
  private read = 0;

  /** `hasOutside`: the role under test leaves choices to `outside`, and the test makes those too. */
  constructor(
    private readonly trial: Trial,
    private readonly hasOutside: boolean,
  ) {
    this.self = trial.self;
    this.events = trial.transcript.events;
    const wait = (prompt: PromptContext): Promise<Chosen> =>
      new Promise((answer) => this.cues.push({ prompt, answer }));
    trial.start(
      0,
      ({ machines }) => assemble(machines, (machine) => moveHandlers(machine, () => wait)),
      (openers) => openers.find((name) => name === trial.self) ?? openers[0],
    );
  }

  get cast(): Trial["agents"] {
    return this.trial.agents;
  }

  as(role: string, actor: Actor = {}): object {
    const agent = this.agentOf(role, actor);
    const get = (_: object, move: string | symbol): unknown =>
      typeof move === "string" ? (...values: unknown[]) => this.move(agent, actor.with, move, values) : undefined;
    return new Proxy({}, { get });
  }

  async fail(role: string, actor: Actor = {}): Promise<void> {
    const { trial } = this;
    const agent = this.agentOf(role, actor);
    trial.verify();
    if (!trial.canFail(agent))
      throw trial.failure(`${agent} cannot fail now: it is no stand-in in the middle of its part.`);
    trial.fail(agent);
    await this.advance(0);
  }

  sent(): TranscriptEvent["sends"] {
    const fresh = this.events.slice(this.read);
    this.read = this.events.length;
    return fresh.flatMap(({ from, sends }) => (from === this.self ? sends : []));
  }

  async advance(milliseconds: number): Promise<void> {
    checkDuration("the argument of advance", milliseconds);
    const { trial } = this;
    await trial.clock.run(trial.clock.now() + milliseconds, () => trial.failed || trial.cut);
    trial.verify();
    if (trial.cut) throw trial.failure("The conversation has reached maxEvents.");
  }

  async outcome(): Promise<Outcome<string, unknown>> {
    const { trial, self } = this;
    await trial.playOut(() => trial.outcomeOf(self) !== undefined);
    trial.verify();
    const state = [...trial.unanswered, this.possible()].join("; ");
    await trial.close();
    const outcome = trial.outcomeOf(self);
    if (!outcome) throw trial.failure(`${self} has no outcome: ${state}.`);
    return outcome;
  }

  close(): Promise<void> {
    return this.trial.close();
  }

  private agentOf(role: string, actor: Actor): string {
    const { cast } = this;
    const all = (Object.hasOwn(cast, role) && cast[role]) || [];
    const late = this.trial.protocol.roles.find((one) => one.late && memberKey(one.name) === role);
    if (late && all.length === 0) throw new RangeError(`no agent has been named as ${role} yet`);
    const members = late && late.least === undefined && actor.agent === undefined ? all.slice(-1) : all;
    const others = members.filter((name) => name !== this.self);
    const played = this.hasOutside ? members : others;
    const [only, second] = others.length > 0 ? others : played;
    const agent = actor.agent ?? (second === undefined ? only : undefined);
    if (agent === undefined || !played.includes(agent))
      throw new RangeError(
        played.length === 0
          ? `the test plays no agent as ${role}`
          : `say which agent moves as ${role}, with { agent }: ${played.join(", ")}`,
      );
    return agent;
  }

  private async move(agent: string, partner: string | undefined, move: string, values: unknown[]): Promise<void> {
    const { trial } = this;
    trial.verify();
    const inDialogue = ({ prompt }: Cue, member: string): boolean => Object.values(prompt.names).includes(member);
    const cues = this.live().filter(
      (cue) =>
        cue.prompt.conversation.self === agent &&
        Object.hasOwn(cue.prompt.send, move) &&
        (partner === undefined || inDialogue(cue, partner)),
    );
    const cue = cues.find((one) => inDialogue(one, this.self)) ?? cues[0];
    if (!cue) throw trial.failure(`${agent} cannot ${move} now: ${[...trial.unanswered, this.possible()].join("; ")}.`);
    const make: (...values: unknown[]) => Chosen = Reflect.get(cue.prompt.send, move);
    try {
      cue.answer(make(...values));
    } catch (error) {
      throw trial.failure(`${agent} cannot ${move}: ${textOf(error)}`, error);
    }
    this.cues = this.cues.filter((other) => other !== cue);
    const prompt = PromptContext.promptOf(cue.prompt);
    await trial.clock.run(trial.clock.now() + FLOOR_WAIT, () => prompt.result !== undefined);
    await this.advance(0);
    if (!prompt.result) throw trial.failure(`${agent} tried to ${move}, but did not get the floor.`);
  }

  private live(): Cue[] {
    return (this.cues = this.cues.filter(({ prompt }) => !prompt.signal.aborted));
  }

  private possible(): string {
    const offers = this.live().map(
      ({ prompt }) => `${prompt.conversation.self} can ${Object.keys(prompt.send).join(" or ")}`,
    );
    return [...new Set(offers)].join("; ") || "the test has no move to make";
  }
}
