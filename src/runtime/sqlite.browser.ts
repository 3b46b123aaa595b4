import { needsNode } from "./needs-node.js";

export function sqlite(): never {
  throw needsNode("sqlite", "leave the store out, or run this agent on a server");
}
