// Makes this tab's agent.
import { createAgent, type Agent } from "psc-lang/runtime";
import { websocket } from "psc-lang/websocket";
import { Store } from "./store.js";

export const connection = new Store<"connected" | "reconnecting" | "replaced">("connected");

export async function connect(): Promise<Agent> {
  // Tabs that shared a name would replace one another.
  const query = `?tab=${crypto.randomUUID()}`;
  const response = await fetch(`/name${query}`);
  if (!response.ok) throw new Error("The desk does not know this browser. Are cookies allowed?");
  const transport = websocket({ url: `/psc${query}`, onStatus: (status) => connection.set(status) });
  return createAgent({ name: await response.text(), transport });
}
