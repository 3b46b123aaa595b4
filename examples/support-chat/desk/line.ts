// The people who are ready for a visitor, in the order in which they came.
// It is kept in memory alone: after a restart the handlers that were waiting run again, and fill it anew.
import { EventEmitter, once } from "node:events";
import { NextVisitorDesk } from "../../../generated/support-chat.js";

const waiting = new Set<{ name: string; assign: () => void }>();
const arrivals = new EventEmitter().setMaxListeners(0);

export const line = NextVisitorDesk({
  Waiting: ({ event, signal, send }) =>
    new Promise((resolve) => {
      const person = { name: event.from, assign: () => resolve(send.assigned()) };
      waiting.add(person);
      signal.addEventListener("abort", () => waiting.delete(person));
      arrivals.emit("ready");
    }),
});

/** Takes the first person out of the line, as soon as there is one, and gives their agent's name. */
export async function nextPerson(except: readonly string[], signal: AbortSignal): Promise<string> {
  for (;;) {
    const person = [...waiting].find(({ name }) => !except.includes(name));
    if (person) {
      waiting.delete(person);
      person.assign();
      return person.name;
    }
    await once(arrivals, "ready", { signal });
  }
}
