// A recorded agent's socket, with its link to the agent under test and, if it has keys, its tunnel.
import { deepStrictEqual } from "node:assert";
import type { Socket } from "psc-lang/runtime";
import type { handshakeOf } from "./recording.js";
import { Kind, withCrc, writeDatagram, type Datagram } from "./wire/datagrams.js";
import { Link, type LinkEnd } from "./wire/link.js";
import { readOuter, Tunnel } from "./wire/tunnel.js";

export class Peer {
  readonly link: Link;
  private tunnel: Tunnel | undefined;
  private finish: ((response: Datagram) => Tunnel) | undefined;

  constructor(
    private readonly end: LinkEnd,
    private readonly socket: Socket,
    private readonly handshake: ReturnType<typeof handshakeOf>,
  ) {
    this.link = new Link(end, (datagram) => {
      const plain = writeDatagram(datagram);
      socket.send(this.tunnel ? this.tunnel.seal(plain) : withCrc(plain), end.peer);
    });
  }

  /** Says whether it can send a packet, and takes the next step towards that if it cannot. */
  open() {
    if (!this.handshake || this.tunnel) return this.link.open();
    const { initiation, response } = this.handshake;
    if (!this.finish) this.socket.send(initiation.bytes, this.end.peer);
    this.finish ??= Tunnel.resume(initiation.datagram, initiation.secrets, response.secrets);
    return false;
  }

  /** Gives the packages that the datagram completes. */
  receive(bytes: Buffer) {
    const datagram = readOuter(bytes);
    if (!this.handshake) return this.link.receive(datagram);
    if (datagram.kind === Kind.sealed) return this.link.receive(this.tunnel!.open(datagram));
    if (datagram.kind === Kind.response) this.tunnel = this.finish!(datagram);
    if (datagram.kind === Kind.initiation) {
      const recorded = this.handshake.response;
      const { tunnel, response, names } = Tunnel.answer(datagram, recorded.secrets, recorded.datagram.from);
      deepStrictEqual(names, { callee: this.end.name, caller: this.end.peer });
      this.tunnel = tunnel;
      this.socket.send(response, this.end.peer);
    }
    return [];
  }
}
