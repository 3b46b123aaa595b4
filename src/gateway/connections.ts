// The server's connections: how many there may be, and the order of each one's requests.
import { STATUS_CODES, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { Problem } from "./problem.js";

/** How many requests one connection may send ahead of their answers. */
export const MAX_PIPELINED = 256;

interface Connection {
  /** The answers that it has yet to be given in full, oldest first. */
  readonly answers: ServerResponse[];
  /** Settles once the last of them has. */
  last: Promise<void>;
}

export class Connections {
  private readonly all = new Map<Duplex, Connection>();
  /** Those for which the gateway has nothing to do until their client sends or reads, the longest so first. */
  private readonly idle = new Set<Duplex>();

  constructor(private readonly most: number) {}

  /** At the limit a newcomer takes the place of an idle one, so those that never speak or read keep nobody out. */
  add(socket: Duplex): void {
    this.all.set(socket, { answers: [], last: Promise.resolve() });
    this.idle.add(socket);
    socket.once("close", () => this.forget(socket));
    if (this.all.size > this.most) this.evict();
  }

  evict(): void {
    const [oldest] = this.idle;
    if (oldest) this.dismiss(oldest, new Problem("busy", "The gateway has as many connections as it can hold."));
  }

  /** Node hands over pipelined requests all at once, but moves must be made in the order sent. */
  inTurn(incoming: IncomingMessage, outgoing: ServerResponse, answer: () => Promise<void>): void {
    const { socket } = incoming;
    const connection = this.all.get(socket);
    if (!connection || connection.answers.push(outgoing) > MAX_PIPELINED) return void socket.destroy();
    const given = new Promise((resolve) => outgoing.once("close", resolve));
    connection.last = connection.last.then(async () => {
      if (socket.destroyed) return;
      if (incoming.complete) this.idle.delete(socket);
      else incoming.once("end", () => outgoing.headersSent || this.idle.delete(socket));
      await answer();
      this.idle.delete(socket);
      if (this.all.has(socket)) this.idle.add(socket);
      await given;
      connection.answers.shift();
    });
  }

  closeUnused(): void {
    for (const [socket, { answers }] of this.all) if (answers.length === 0) socket.destroy();
  }

  /** Closes the connection. It says why only if no request of it is being carried out or answered. */
  dismiss(socket: Duplex, { status, headers, body }: Problem): void {
    const all = { ...headers, "content-length": Buffer.byteLength(body), connection: "close" };
    const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
    const [first] = this.all.get(socket)?.answers ?? [];
    if (socket.writable && !first?.req.complete && !first?.headersSent)
      socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n${body}`);
    socket.destroy();
    this.forget(socket);
  }

  private forget(socket: Duplex): void {
    this.all.delete(socket);
    this.idle.delete(socket);
  }
}
