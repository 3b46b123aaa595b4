// The WebSocket client as a transport: its options, and their checks.
import { DEFAULT_SILENCE } from "../../link/link.js";
import { checkName } from "../../link/name.js";
import { isLocalHost } from "../local-host.js";
import type { Transport } from "../transport.js";
import { ClientSocket, type WebSocketStatus } from "./client-socket.js";
import { baseUrl } from "./dial.js";
import type { DialOptions } from "./dialling.js";

export interface WebSocketOptions extends DialOptions {
  /** Such as "wss://shop.example/psc", or in a page "/psc". A function is asked before each connection, for a fresh token. */
  readonly url: string | URL | (() => string | URL | Promise<string | URL>);
  /** Allows `ws:` beyond loopback for an agent that has no key. Whoever is on the path can then read and change all. */
  readonly insecure?: boolean;
  /** Hears of each connection, of each that breaks or fails after the first, and of the end of all attempts. */
  readonly onStatus?: (status: WebSocketStatus, error?: Error) => void;
}

/** Reaches the one agent that listens at `url`, and connects again whenever the connection breaks. */
export function websocket({ url, insecure, onStatus, headers, ca }: WebSocketOptions): Transport {
  if (typeof url !== "function") parseUrl(url);
  if (onStatus !== undefined && typeof onStatus !== "function") throw new TypeError("onStatus must be a function");
  return {
    async open(name, agent) {
      checkName(name);
      const keys = agent?.encrypted ?? false;
      const nextUrl = async (): Promise<URL> => {
        const parsed = parseUrl(typeof url === "function" ? await url() : url);
        if (parsed.protocol === "wss:" || isLocalHost(parsed) || keys || insecure === true) return parsed;
        throw new Error(
          "beyond loopback, use wss:, give createAgent a key and a roster, or give websocket `insecure: true`",
        );
      };
      const silence = agent?.silence ?? DEFAULT_SILENCE;
      const socket = new ClientSocket({
        name,
        keys,
        isElsewhere: agent?.isElsewhere,
        silence,
        nextUrl,
        onStatus,
        headers,
        ca,
      });
      await socket.start();
      return socket;
    },
  };
}

function parseUrl(given: string | URL): URL {
  const url = given && URL.canParse(String(given), baseUrl()) ? new URL(given, baseUrl()) : undefined;
  if (!url || !/^(ws|http)s?:$/.test(url.protocol)) {
    // Credentials and the query may hold secrets.
    const shown = JSON.stringify(String(given).replace(/[^/]*@|\?.*/gs, ""));
    throw new RangeError(`url must be like "wss://shop.example/psc", but is ${shown}`);
  }
  url.protocol = url.protocol.replace("http", "ws");
  url.hash = "";
  return url;
}
