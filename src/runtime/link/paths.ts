// An agent's sockets as one, and what each of them guarantees.
import type { Clock } from "../clock.js";
import { checksum, MAX_DATAGRAM, MAX_FRAME, MAX_HEADER } from "./datagram.js";
import { type Address, isAuthenticated, type Receive, type Socket } from "./socket.js";

/** One socket of an agent. */
export interface Path {
  readonly socket: Socket;
  /** What its addresses begin with, if the agent has several. */
  readonly prefix: string;
  /** It vouches for each datagram and its source, so that no checksum is needed and an address is a name. */
  readonly authenticated: boolean;
  /** It loses datagrams only with their connection. */
  readonly reliable: boolean;
  /** It is a server, to which its peers connect. */
  readonly serves: boolean;
  readonly maxDatagram: number;
  /** The most bytes in a segment, so that it fits again under any header when it is repeated. */
  readonly segmentSize: number;
}

function pathOf(socket: Socket, prefix: string): Path {
  const reliable = socket.connections !== undefined;
  const sealed = isAuthenticated(socket);
  const maxDatagram = reliable && !sealed ? MAX_FRAME : MAX_DATAGRAM;
  const overhead = sealed ? socket.overhead : reliable ? 0 : checksum.overhead;
  const segmentSize = maxDatagram - MAX_HEADER - overhead;
  const serves = reliable && socket.resolvesAll === true;
  return { socket, prefix, authenticated: sealed || reliable, reliable, serves, maxDatagram, segmentSize };
}

export class Paths implements Socket {
  readonly all: readonly Path[];
  readonly address: Address;
  readonly clock: Clock;
  private readonly first: Path;

  constructor([first, ...others]: readonly [Socket, ...Socket[]]) {
    this.first = pathOf(first, others.length > 0 ? "\0" : "");
    this.all = [this.first, ...others.map((socket, index) => pathOf(socket, String.fromCharCode(index + 1)))];
    // A WebSocket server is found by its URL, so the others' addresses are of more use.
    this.address = (this.all.find(({ reliable }) => !reliable) ?? this.first).socket.address;
    this.clock = first.clock;
  }

  of(address: Address): Path {
    return (this.first.prefix && this.all[address.charCodeAt(0)]) || this.first;
  }

  /** Who has sent what comes from there, if its path vouches for that. */
  agentAt(address: Address): string | undefined {
    const { authenticated, prefix } = this.of(address);
    return authenticated ? address.slice(prefix.length) : undefined;
  }

  /** Throws a socket's error only if no other has an address. */
  resolve(name: string): Address | undefined {
    let best: { address: Address; rank: number } | undefined;
    const errors: unknown[] = [];
    for (const path of this.all)
      try {
        const address = path.socket.resolve(name);
        if (address === undefined) continue;
        const rank = rankOf(path, address);
        if (!best || rank < best.rank) best = { address: path.prefix + address, rank };
      } catch (error) {
        errors.push(error);
      }
    if (!best && errors.length > 0) throw errors[0];
    return best?.address;
  }

  /** Where a peer is listed on the network beneath a path. Behind one URL there may be any number of processes. */
  listing(peer: string, { socket, prefix, reliable }: Path): Address | undefined {
    if (reliable) return undefined;
    try {
      const address = isAuthenticated(socket) ? socket.locate?.(peer) : socket.resolve(peer);
      return address === undefined ? undefined : prefix + address;
    } catch {
      return undefined;
    }
  }

  random(bytes: Uint8Array): void {
    this.first.socket.random(bytes);
  }

  send(datagram: Uint8Array, to: Address): void {
    const { socket, prefix } = this.of(to);
    socket.send(datagram, prefix ? to.slice(1) : to);
  }

  listen(receive: Receive): void {
    for (const { socket, prefix } of this.all)
      socket.listen(prefix ? (datagram, from) => receive(datagram, prefix + from) : receive);
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map(({ socket }) => socket.close()));
  }
}

/** The least goes first: an open connection, a listed peer, a socket for any name, a server that waits for the peer. */
function rankOf({ socket: { connections, resolvesAll }, serves }: Path, address: Address): number {
  if (connections?.isOpen(address)) return 0;
  if (!resolvesAll) return 1;
  return serves ? 3 : 2;
}
