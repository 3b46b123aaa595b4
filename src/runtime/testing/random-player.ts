// Handlers that play any machine at random.
import { candidates, namesOfSender, picksOf, somePicks, type Agents, type Names } from "../../machine/agents.js";
import { memberKey } from "../../machine/keys.js";
import type { Machine, Pick } from "../../machine/machine.js";
import { allReceptions } from "../../machine/step.js";
import { assemble, moveHandlers } from "../host/assemble.js";
import { choose, PASS, type Chosen } from "../host/choice.js";
import type { Pass } from "../host/handlers.js";
import { PromptContext } from "../host/prompt.js";
import type { AnyRole } from "../host/role.js";
import type { Clock } from "../clock.js";
import { randomPayload } from "../payload/random-payload.js";
import type { LoadedMove } from "../program/program.js";
import type { Random } from "../random.js";
import type { Interruptions } from "./interruptions.js";

export interface PlayerOptions {
  readonly random: Random;
  readonly clock: Clock;
  /** How many milliseconds a handler thinks before it answers. */
  readonly hesitate: (contested: boolean) => number;
  /** Says when to interrupt the conversation. Without it, the handler of an interrupt answers as soon as any other. */
  readonly interruptions?: (conversation: string) => Interruptions | undefined;
  /** Gives the agents for a `new`. Only a protocol with late roles needs it. */
  readonly recruit?: (pick: Pick, prompt: PromptContext) => Agents | Promise<Agents>;
  /** The payload of a message, or nothing for a random one. */
  readonly payload?: (message: string, prompt: PromptContext) => unknown;
  readonly onMessage?: (agent: string, from: string, message: string) => void;
}

/** `machines` are those of a role and of all that it can come to play, its own first. */
export function randomRole(machines: readonly Machine[], options: PlayerOptions): AnyRole {
  const names = new Set(machines.flatMap(allReceptions).flatMap(([, { message }]) => message?.name ?? []));
  const observe = (message: string) => (context: { conversation: { self: string }; from: string }) =>
    options.onMessage?.(context.conversation.self, context.from, message);
  const on = Object.fromEntries([...names].map((name) => [memberKey(name), observe(name)]));
  const handler = (prompt: PromptContext): Pass | Chosen | Promise<Chosen> => {
    const interruptions = options.interruptions?.(prompt.conversation.id);
    if (!interruptions) return play(prompt, options);
    if (!PromptContext.promptOf(prompt).view.source.region)
      return play(prompt, { ...options, hesitate: (contested) => interruptions.hesitate(options.hesitate(contested)) });
    const atOnce = (): Chosen | Promise<Chosen> => play(prompt, { ...options, hesitate: () => 0 });
    // A timer or a failure has chosen the interrupt already.
    return prompt.pass ? (interruptions.turnOf(prompt)?.then(atOnce) ?? PASS) : atOnce();
  };
  return assemble(machines, (machine) => ({ ...moveHandlers(machine, () => handler), on }));
}

/** It never passes, since if every contender did, nothing would happen. A slow answer lets the others go first. */
function play(prompt: PromptContext, options: PlayerOptions): Chosen | Promise<Chosen> {
  const { random, recruit } = options;
  const { moves } = PromptContext.promptOf(prompt);
  const move = moves[Math.floor(random() * moves.length)];
  if (!move) throw new Error("a handler was asked with no move to make");
  const namings = move.picks ? picksOf(move.source).filter(({ from }) => from === undefined) : [];
  if (namings.length === 0) return answerWith(move, [], prompt, options);
  if (!recruit) throw new Error("a handler was asked to name a late role, and has nobody to name");
  const drawn = namings.map((pick) => recruit(pick, prompt));
  if (drawn.every((agents): agents is Agents => !(agents instanceof Promise)))
    return answerWith(move, drawn, prompt, options);
  return Promise.all(drawn.map(async (agents) => agents)).then((named) => answerWith(move, named, prompt, options));
}

/** `named` has the agents for each `new` of the move. */
function answerWith(
  move: LoadedMove,
  named: readonly Agents[],
  prompt: PromptContext,
  options: PlayerOptions,
): Chosen | Promise<Chosen> {
  const { random, clock, hesitate, payload } = options;
  const { names } = PromptContext.promptOf(prompt);
  const choice = randomChoice(move, names, named, prompt.conversation.self, random, (message) =>
    payload?.(message, prompt),
  );
  const answer = random() < 0.25 ? choice.orReconsider() : choice;
  const delay = hesitate(prompt.pass !== undefined);
  if (delay === 0) return answer;
  return new Promise((resolve) => {
    const timer = clock.after(delay, () => resolve(answer));
    prompt.signal.addEventListener("abort", () => timer.cancel());
  });
}

function randomChoice(
  loaded: LoadedMove,
  known: Names,
  named: readonly Agents[],
  self: string,
  random: Random,
  supplied: (message: string) => unknown,
): Chosen {
  const { source: move } = loaded;
  const names = namesOfSender(move, known, self);
  const picks = picksOf(move);
  const draw = (pick: Pick): Agents => {
    const pool = candidates(pick, names, self).map((agent) => ({ agent, rank: random() }));
    const count = pick.least === undefined ? 1 : pick.least + Math.floor(random() * (pool.length - pick.least + 1));
    const agents = pool
      .sort((a, b) => a.rank - b.rank)
      .slice(0, count)
      .map(({ agent }) => agent);
    // A draw that leaves a later pick short gives way to one that does not.
    const suffices = somePicks(picks.slice(1), new Map(names).set(pick.pick, agents), self);
    return suffices ? agents : (somePicks(picks, names, self)?.[0] ?? []);
  };
  let namings = 0;
  const values = move.acts.map((act) => {
    if ("send" in act) return supplied(act.send.name) ?? randomPayload(act.send.payload, random);
    if (!("pick" in act)) return undefined;
    const agents = act.from === undefined ? (named[namings++] ?? []) : draw(act);
    picks.shift();
    names.set(act.pick, agents);
    return act.least === undefined ? agents[0] : agents;
  });
  return choose(
    loaded,
    (move.takes ?? []).map((index) => values[index]),
  );
}
