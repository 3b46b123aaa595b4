// Payloads that say for whom they were made, and how the judges compare payloads.
import { evaluate } from "../../src/machine/agents.js";
import { PromptContext } from "../../src/runtime/host/prompt.js";

/** Where the message has room for it, a payload that names its recipients as they stand when the handler is asked. */
export function madeFor(message: string, prompt: PromptContext) {
  const { moves, names: known } = PromptContext.promptOf(prompt);
  const sends = moves.flatMap(({ source: { acts, sender } }) =>
    acts.flatMap((act) => ("send" in act && act.send.name === message ? { act, acts, sender } : [])),
  );
  const [only] = sends;
  if (!only || sends.length > 1 || only.acts.some((act) => "pick" in act)) return undefined;
  if (!JSON.stringify(only.act.send.payload).includes('"madeFor"')) return undefined;
  const { self } = prompt.conversation;
  const names = new Map(known).set(only.sender, [self]);
  return { madeFor: addressOf(evaluate({ union: only.act.to }, names).filter((agent) => agent !== self)) };
}

const addressOf = (agents: readonly string[]) => `to ${agents.toSorted().join()}`;

export function misdeliveries(
  events: readonly { sends: readonly { message: string; to: readonly string[]; payload?: unknown }[] }[],
): string[] {
  return events
    .flatMap(({ sends }) => sends)
    .flatMap(({ message, to, payload }) => {
      const { madeFor: address } = (payload ?? {}) as { madeFor?: string };
      if (!address?.startsWith("to ") || address === addressOf(to)) return [];
      return `misdelivered: ${message} was made to go ${address}, and went ${addressOf(to)}`;
    });
}

export function plain(payload: unknown): unknown {
  return JSON.parse(JSON.stringify(payload ?? {}, (_, value) => (value instanceof Uint8Array ? [...value] : value)));
}
