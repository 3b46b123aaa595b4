// The desk's side of a chat. It has no code for a restart, nor for a tab that is closed.
import { SupportChatDesk, type Turn } from "../../../generated/support-chat.js";
import { nextPerson } from "./line.js";

export const chat = SupportChatDesk({
  init: () => ({ turns: new Array<Turn>(), people: new Array<string>() }),
  welcomeAndOpen: ({ send }) => send.welcomeAndOpen("model"),

  saidAndPrompt: ({ data, last, send }) => {
    const turn: Turn = { speaker: "visitor", text: last.text };
    return send.saidAndPrompt({ turn }, { turns: [...data.turns, turn] });
  },
  tokenAndMore: ({ last, send }) => send.tokenAndMore(last),
  finish: ({ send }) => send.finish(),
  stopped: ({ send }) => send.stopped(),

  Releasing: ({ send }) => send.queuedAndClose(),
  // Someone who was lost may come back, but a late role needs an agent that is new to the chat.
  Waiting: async ({ data: { turns, people }, signal, send }) =>
    send.handoverAndJoined({ turns }, await nextPerson(people, signal)),
  picked: { Person: ({ data, agents }) => data.people.push(...agents) },
  said: ({ event, last, send }) =>
    send.said({ turn: { speaker: event.message === "ask" ? "visitor" : "person", text: last.text } }),
  close: ({ send }) => send.close(),

  // The record is of what was sent to the visitor, so a token that a stop has overtaken is not in it.
  sent: {
    said: ({ data, payload }) => data.turns.push(payload.turn),
    token: ({ data: { turns }, payload }) => {
      const before = turns.at(-1)?.speaker === "model" ? turns.pop() : undefined;
      turns.push({ speaker: "model", text: (before?.text ?? "") + payload.text });
    },
  },
});
