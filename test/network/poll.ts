// Conversations whose every message is numbered, so that one lost, repeated or out of order shows.
import { Polling } from "../../generated/polling.js";
import type { Agent } from "../../src/runtime/index.js";

export const [CONVERSATIONS, ROUNDS] = [8, 12];

/** Every fourth takes three datagrams. */
const bodyOf = (round: number) => new Uint8Array(round % 4 === 3 ? 3000 : 16).fill(round);
const textOf = (body: Uint8Array) => `${body.length} of ${[...new Set(body)].join()}`;

/** What one agent should hear from another in one conversation. */
export const EXPECTED = Array.from({ length: ROUNDS }, (_, round) => textOf(bodyOf(round)));

/** Gives, for each conversation, the questions heard. */
export function answer(agent: Agent): Promise<string[][]> {
  const member = Polling.Members({
    init: (): Uint8Array[] => [],
    on: { question: ({ data, payload }) => void data.push(payload.body) },
    answer: ({ data, send }) => send.answer({ body: data.at(-1)! }),
  });
  return Promise.all(Array.from({ length: CONVERSATIONS }, async () => (await agent.join(member)).data.map(textOf)));
}

/** Gives, for each conversation and member, the answers heard. */
export async function ask(agent: Agent, Members: string[], onRound = (_round: number) => {}): Promise<string[][]> {
  const asker = Polling.Asker({
    init: () => ({ round: 0, heard: new Map(Members.map((name) => [name, [] as string[]])) }),
    question: ({ data, send }) => send.question({ body: bodyOf(data.round) }),
    on: { answer: ({ data, from, payload }) => void data.heard.get(from)!.push(textOf(payload.body)) },
    Answered: ({ data, send }) => (onRound(++data.round), data.round < ROUNDS ? send.again() : send.stop()),
  });
  const all = await Promise.all(
    Array.from({ length: CONVERSATIONS }, () => agent.start(asker, { roles: { Members } })),
  );
  return all.flatMap(({ data }) => [...data.heard.values()]);
}

/** What `ask` and `answer` should give between them. */
export const expected = (pairs: number) => Array.from({ length: pairs * CONVERSATIONS }, () => EXPECTED);
