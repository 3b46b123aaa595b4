// Shares an HTTP server's upgrades among its agents, and with whatever else listens for them.
import { type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { SUBPROTOCOL } from "./protocol.js";

export type OnUpgrade = (request: IncomingMessage, socket: Duplex, head: Buffer) => void;

interface Routes {
  /** Under `undefined`, the agent that takes every path. */
  readonly byPath: Map<string | undefined, OnUpgrade>;
  readonly listener: OnUpgrade;
}

const servers = new WeakMap<Server, Routes>();

/** Gives the function that stops it. */
export function takeUpgrades(server: Server, path: string | undefined, onUpgrade: OnUpgrade): () => void {
  const routes = servers.get(server) ?? routesOf(server);
  const { byPath, listener } = routes;
  if (byPath.has(path))
    throw new Error(
      `another agent takes this server's upgrades on ${path ?? "every path"}; give each its own \`path\``,
    );
  servers.set(server, routes);
  if (byPath.size === 0) server.on("upgrade", listener);
  byPath.set(path, onUpgrade);
  return () => {
    byPath.delete(path);
    if (byPath.size === 0) server.off("upgrade", listener);
  };
}

function routesOf(server: Server): Routes {
  const byPath = new Map<string | undefined, OnUpgrade>();
  const listener: OnUpgrade = (request, socket, head) => {
    const isShared = server.listenerCount("upgrade") > 1;
    // Another listener, such as a bundler's, may speak a subprotocol of its own.
    const isForOther = isShared && "sec-websocket-protocol" in request.headers && !isFromAgent(request);
    const anyPath = isForOther ? undefined : byPath.get(undefined);
    const onUpgrade = byPath.get(request.url?.split("?", 1)[0] ?? "") ?? anyPath;
    if (onUpgrade) onUpgrade(request, socket, head);
    else if (!isShared) refuseUpgrade(socket, 404, "no agent is on this path");
  };
  return { byPath, listener };
}

export function isFromAgent({ headers }: IncomingMessage): boolean {
  return headers["sec-websocket-protocol"]?.includes(SUBPROTOCOL) ?? false;
}

/** Node has handed the socket over, so there is no response object. */
export function refuseUpgrade(socket: Duplex, status: number, reason: string): void {
  const headers = ["Connection: close", "Content-Type: text/plain", `Content-Length: ${Buffer.byteLength(reason)}`];
  socket.on("error", () => socket.destroy());
  socket.end([`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers, "", reason].join("\r\n"), () =>
    socket.destroy(),
  );
}
