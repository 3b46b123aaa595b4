// The choices that are left to handles, read from a conversation's state alone.
import type { Agents } from "../../../machine/agents.js";
import { byName } from "../../core/names.js";
import { isLeftOutside } from "../../core/prompts.js";
import { EMPTY, ROOT, type Prompt, type State, type Thread } from "../../core/state.js";
import { at, type Program } from "../../program/program.js";
import { candidatesOf } from "../choice.js";
import type { OpenChoice } from "./handle.js";

export interface Offer {
  readonly prompt: number;
  /** Its first move, which changes if the prompt survives into another view. */
  readonly first: number;
  readonly choice: OpenChoice<string>;
  /** By move, and then by pick. */
  readonly candidates: ReadonlyMap<string, Readonly<Record<string, Agents>>>;
}

/** Narrows the choices to those of the dialogue with a member, and to those of a handler. */
export interface Selection {
  readonly member?: string | undefined;
  readonly handler?: string | undefined;
}

/** It is open if it has been `asked`, and until then it is queued behind other tasks. */
export function awaitsHandle(program: Program, prompt: Prompt): boolean {
  return !prompt.given && isLeftOutside(program, prompt.moves);
}

export function hasOpenChoice(program: Program, { threads }: State): boolean {
  return threads.some((thread) => thread?.prompts.some((prompt) => prompt.asked && awaitsHandle(program, prompt)));
}

/** The id of the oldest prompt that is queued for a handle, or `Infinity`. */
export function oldestQueued(program: Program, { threads }: State): number {
  let oldest = Infinity;
  for (const thread of threads)
    for (const prompt of thread?.prompts ?? EMPTY)
      if (!prompt.asked && awaitsHandle(program, prompt)) oldest = Math.min(oldest, prompt.id);
  return oldest;
}

/** The open choices. It gives `before` itself if they are the same, and otherwise keeps those that are. */
export function offersOf(program: Program, state: State, before: readonly Offer[]): readonly Offer[] {
  if (!program.outside) return before;
  const offers: Offer[] = [];
  let known: Map<number, Offer> | undefined;
  for (const thread of state.threads) {
    if (!thread) continue;
    for (const prompt of thread.prompts) {
      if (!prompt.asked || !awaitsHandle(program, prompt)) continue;
      let offer = before[offers.length];
      if (offer?.prompt !== prompt.id)
        offer = (known ??= new Map(before.map((one) => [one.prompt, one]))).get(prompt.id);
      offers.push(offer && offer.first === prompt.moves[0] ? offer : offerOf(program, state, thread, prompt));
    }
  }
  return offers.length === before.length && offers.every((offer, index) => offer === before[index]) ? before : offers;
}

export function offersTo(offers: readonly Offer[], { member, handler }: Selection): readonly Offer[] {
  return offers.filter(
    ({ choice }) =>
      (member === undefined || choice.members.includes(member)) && (handler ?? choice.handler) === choice.handler,
  );
}

/** The interrupts of a region have a thread of their own. This is the one that is in the region; any other is itself. */
export function playingThread({ views }: Program, { threads }: State, thread: Thread): Thread {
  return at(views, thread.top.view).source.region ? at(threads, thread.parent) : thread;
}

export function movesIn(offers: readonly Offer[]): readonly string[] {
  const names = new Set<string>();
  for (const { choice } of offers) for (const name of choice.moves) names.add(name);
  return Object.freeze([...names]);
}

function offerOf(program: Program, state: State, thread: Thread, prompt: Prompt): Offer {
  const { top } = thread;
  const { id, parent, branch } = playingThread(program, state, thread);
  const moves = prompt.moves.map((move) => at(program.moves, move));
  const first = at(moves, 0);
  const members = id === ROOT ? EMPTY : at(at(state.threads, parent).split?.branches ?? EMPTY, branch).members;
  const candidates = moves
    .filter(({ picks }) => picks)
    .map(
      (move) =>
        [move.source.name, candidatesOf(move, byName(move.to.machine, top.names), state.settings.self)] as const,
    );
  const choice = Object.freeze({
    handler: first.source.handler ?? "",
    members: Object.freeze([...members]),
    moves: Object.freeze([...new Set(moves.map(({ source }) => source.name))]),
    ...(id !== thread.id && { interrupts: true as const }),
  });
  return { prompt: prompt.id, first: first.id, choice, candidates: new Map(candidates) };
}
