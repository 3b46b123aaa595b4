// psc-lang/websocket/server: apart from the client, since no page can load it.
export { websocketServer, type WebSocketServerOptions } from "./transports/websocket/server.js";
