import { needsNode } from "../needs-node.js";
import type { AgentKey } from "./keys.js";
import type { Roster } from "./roster.js";

export function loadKey(_path: string | URL): Promise<AgentKey> {
  return Promise.reject(needsNode("loadKey", "give createAgent the key as an object"));
}

export function loadRoster(_path: string | URL): Promise<Roster> {
  return Promise.reject(needsNode("loadRoster", "give createAgent the roster as an object"));
}
