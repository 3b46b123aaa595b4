// psc-lang/websocket: for pages, and for programs that call a server.
export { websocket, type WebSocketOptions } from "./transports/websocket/client.js";
export type { WebSocketStatus } from "./transports/websocket/client-socket.js";
