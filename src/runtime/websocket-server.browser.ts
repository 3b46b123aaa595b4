import { needsNode } from "./needs-node.js";

export function websocketServer(): never {
  throw needsNode("websocketServer", "a page uses psc-lang/websocket, and a test can use memoryNetwork");
}
