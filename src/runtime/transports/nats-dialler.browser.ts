// How a page reaches NATS: through the server's WebSocket port.
import { type NatsConnection, wsconnect } from "@nats-io/nats-core";
import type { ClientOptions } from "./nats-options.js";

export const SERVER_FORMS = `"wss://host" or "ws://host:8080" in a page`;

/** What the client is given for a server, if it can reach one at that URL. */
export function targetOf({ protocol, host, pathname, search }: URL): { address: string; target: string } | undefined {
  const address = `${protocol}//${host}${pathname === "/" ? "" : pathname}`;
  return /^wss?:$/.test(protocol) ? { address, target: address + search } : undefined;
}

/** The client waits for a socket's `close` event, which a browser holds back for many seconds if the server hangs. */
function closingAtOnce(url: string): WebSocket {
  const socket = new WebSocket(url);
  const close = socket.close.bind(socket);
  socket.close = () => {
    if (socket.readyState >= WebSocket.CLOSING) return;
    close();
    socket.dispatchEvent(new CloseEvent("close"));
  };
  return socket;
}

/** Keeps track of the WebSocket of one NATS connection. */
export class Dialler {
  private socket: WebSocket | undefined;

  static create(): Promise<Dialler> {
    return Promise.resolve(new Dialler());
  }

  connect(options: ClientOptions): Promise<NatsConnection> {
    const wsFactory = (url: string) =>
      Promise.resolve({ socket: (this.socket = closingAtOnce(url)), encrypted: url.startsWith("wss:") });
    return wsconnect({ wsFactory, ...options });
  }

  /** Before it leaves a server that hangs, the client waits for its writes to drain, which they may never do. */
  disconnect(): void {
    this.socket?.close();
  }

  close(): void {
    this.disconnect();
  }
}
