// The HTTP server: its address, and its limits on connections.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, STATUS_CODES, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { UsageError } from "../compiler/usage-error.js";
import { codeOf } from "../project/failure.js";
import { textOf } from "../runtime/abandonment.js";
import { isLoopback } from "../runtime/transports/loopback.js";
import { formatAddress } from "../runtime/transports/udp-address.js";
import { refusal, write } from "./answers.js";
import { TOKEN_VARIABLE, type Access } from "./guard.js";
import type { Limits } from "./limits.js";
import { Problem } from "./problem.js";
import type { App } from "./routes.js";

export interface Place {
  /** By default, loopback. */
  readonly host?: string | undefined;
  readonly port: number;
}

/** How many requests one connection may send ahead of their answers. */
const MAX_PIPELINED = 256;
/** How long answers that are under way may take once the server closes, in milliseconds. */
const CLOSING_TIME = 1000;

const FAILURES: Readonly<Record<string, string>> = {
  EADDRINUSE: "the port is in use",
  EADDRNOTAVAIL: "that is not an address of this machine",
  EACCES: "this process may not use that port",
  ENOTFOUND: "there is no such host",
};

export class HttpServer {
  private readonly server: Server;
  /** By connection, how many of its requests are not wholly answered. */
  private readonly requests = new Map<Duplex, number>();
  /** The connections with no request that has wholly arrived, the longest so first. */
  private readonly idle = new Set<Duplex>();
  private readonly app: Promise<App>;
  /** Requests wait until it has been given its routes. */
  serve: (app: App) => void = () => {};

  private constructor(
    private readonly limits: Limits,
    readonly access: Access,
  ) {
    this.app = new Promise((resolve) => (this.serve = resolve));
    const listener = getRequestListener(async (request, env) => (await this.app).fetch(request, env), {
      overrideGlobalObjects: false,
      errorHandler() {
        const problem = new Problem("malformed", "The request needs a valid Host header and path.");
        return new Response(problem.body, { status: problem.status, headers: problem.headers });
      },
    });
    this.server = createServer({
      maxHeaderSize: limits.headers,
      headersTimeout: limits.headersTime,
      requestTimeout: limits.requestTime,
      keepAliveTimeout: limits.idleTime,
      connectionsCheckingInterval: limits.headersTime / 10,
      // Node's own refusal would have no body.
      requireHostHeader: false,
    })
      .on("connection", (socket) => this.admit(socket))
      .on("request", (incoming, outgoing) => void (this.count(incoming, outgoing) && listener(incoming, outgoing)))
      .on("checkExpectation", (_, outgoing) => {
        const problem = new Problem("expectation", "The only Expect that the gateway knows is 100-continue.");
        write(outgoing, refusal(problem), limits.responseTime);
      })
      .on("clientError", (error, socket) => this.dismiss(socket, this.problemOf(error)));
  }

  static async listen(place: Place, token: string | undefined, limits: Limits): Promise<HttpServer> {
    const { host = "127.0.0.1", port } = place;
    try {
      const all = await lookup(host, { all: true });
      const address = (all.find(({ family }) => family === 4) ?? all[0])?.address ?? host;
      if (!isLoopback(address) && token === undefined)
        throw new Error(`beyond loopback, requests need a bearer token; put one in ${TOKEN_VARIABLE}`);
      const made = new HttpServer(limits, {
        token,
        loopbackName: isLoopback(address) ? host.toLowerCase() : undefined,
      });
      await once(made.server.listen({ host: address, port, backlog: limits.connections }), "listening");
      // From here on an error is a connection that could not be accepted, as when no file descriptor is left.
      made.server.on("error", () => made.evict());
      return made;
    } catch (error) {
      throw new UsageError(
        `cannot listen on ${formatAddress(host, port)}: ${FAILURES[codeOf(error)] ?? textOf(error)}`,
      );
    }
  }

  get url(): string {
    const { address, port } = this.server.address() as AddressInfo;
    return `http://${formatAddress(address, port)}`;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    const sweep = setInterval(() => this.idle.forEach((socket) => this.requests.get(socket) || socket.destroy()), 10);
    const deadline = setTimeout(() => this.server.closeAllConnections(), CLOSING_TIME);
    await closed;
    clearInterval(sweep);
    clearTimeout(deadline);
  }

  /** At the limit a newcomer takes the place of an idle connection, so those that never speak keep nobody out. */
  private admit(socket: Duplex): void {
    this.requests.set(socket, 0);
    this.idle.add(socket);
    socket.once("close", () => this.forget(socket));
    if (this.requests.size > this.limits.connections) this.evict();
  }

  private evict(): void {
    const [oldest] = this.idle;
    if (oldest) this.dismiss(oldest, new Problem("busy", "The gateway has as many connections as it can hold."));
  }

  /** Says whether to answer the request. */
  private count(incoming: IncomingMessage, outgoing: ServerResponse): boolean {
    const { requests, idle } = this;
    const { socket } = incoming;
    const before = requests.get(socket) ?? Infinity;
    if (before >= MAX_PIPELINED) return (socket.destroy(), false);
    requests.set(socket, before + 1);
    if (incoming.method !== "POST") idle.delete(socket);
    else incoming.once("end", () => outgoing.writableEnded || idle.delete(socket));
    outgoing.once("close", () => {
      const count = requests.get(socket);
      if (count === undefined) return;
      requests.set(socket, count - 1);
      idle.delete(socket);
      if (count === 1) idle.add(socket);
    });
    return true;
  }

  private problemOf(error: Error): Problem {
    const { headers, headersTime, requestTime } = this.limits;
    const code = codeOf(error);
    if (code === "HPE_HEADER_OVERFLOW")
      return new Problem("headers-too-large", `The headers are larger than the limit of ${headers} bytes.`);
    if (code !== "ERR_HTTP_REQUEST_TIMEOUT") return new Problem("malformed", "The request is not valid HTTP/1.1.");
    const times = `its headers in ${headersTime / 1000} seconds, and all of it in ${requestTime / 1000}`;
    return new Problem("timeout", `The request came too slowly: send ${times}.`);
  }

  /** Closes the connection, and says why unless that could be taken for the answer to another request. */
  private dismiss(socket: Duplex, { status, headers, body }: Problem): void {
    const all = { ...headers, "content-length": Buffer.byteLength(body), connection: "close" };
    const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
    if (socket.writable && this.idle.has(socket) && socket.writableLength === 0)
      socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n${body}`);
    socket.destroy();
    this.forget(socket);
  }

  private forget(socket: Duplex): void {
    this.requests.delete(socket);
    this.idle.delete(socket);
  }
}
