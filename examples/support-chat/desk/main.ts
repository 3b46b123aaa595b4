// The desk's process. It meets pages over WebSocket and the model's gateway over UDP, and keeps its chats in SQLite.
import { once } from "node:events";
import { createServer } from "node:http";
import { createAgent, udp } from "psc-lang/runtime";
import { sqlite } from "psc-lang/sqlite";
import { websocketServer } from "psc-lang/websocket/server";
import { chat } from "./chat.js";
import { line } from "./line.js";
import { site } from "./site.js";
import { isStaff, Users } from "./users.js";

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}

const users = new Users(setting("STAFF_KEY"));
const server = createServer(site(setting("PAGES"), users));
await once(server.listen(Number(setting("PORT")), "127.0.0.1"), "listening");

const desk = await createAgent({
  name: "desk",
  transport: [
    websocketServer({ server, path: "/psc", authenticate: (request) => users.agentOf(request) }),
    udp({ port: Number(setting("UDP_PORT")), peers: { model: setting("MODEL") } }),
  ],
  store: sqlite(setting("STORE")),
  admit: ({ protocol, from }) => protocol === "SupportChat" || isStaff(from),
});
desk.serve(chat, {
  onOutcome: ({ final }) => console.log(`desk: a chat has ended as ${final}`),
  onAbandoned: ({ message }) => console.log(`desk: ${message}`),
});
desk.serve(line);
console.log(`desk: ready, as process ${process.pid}`);
