import { Malformed, Reader, Writer } from "../bytes.js";
import { checksum, Kind, VERSION, writeHeader } from "../link/datagram.js";
import { Refusal } from "../link/refusal.js";
import type { Address } from "../link/socket.js";
import { publicBytes, publicText } from "./keys.js";
import { initiate, type Initiation, readInitiation } from "./noise.js";
import { KeyPair } from "./primitives.js";
import { KEY_BYTES } from "./sizes.js";
import type { Credentials } from "./roster.js";
import { Tunnel } from "./tunnel.js";

export type RandomBytes = (count: number) => Uint8Array;

/** An initiation that we have sent. It is repeated unchanged until it is answered. */
export interface Call {
  readonly id: number;
  readonly peer: string;
  readonly address: Address;
  readonly datagram: Uint8Array;
  /** Reads the body of a response. Throws `Malformed`, and can then be tried on another. */
  readonly finish: (from: number, body: Reader, now: number) => Tunnel;
}

/** A response that we have sent. Its tunnel carries nothing of ours until the caller has used it. */
export interface Answer {
  readonly tunnel: Tunnel;
  /** The initiation's source and bytes, by which a repeat is known. */
  readonly question: string;
  /** The caller's time of day. */
  readonly stamp: number;
  readonly datagram: Uint8Array;
}

const LABEL = new TextEncoder().encode("psc-lang");

/** Binds the handshake to this product, this version and the caller's tunnel id. */
function prologue(caller: number): Uint8Array {
  const writer = new Writer();
  writer.raw(LABEL);
  writer.byte(VERSION);
  writer.u48(caller);
  return writer.view();
}

/** Writes and reads the two datagrams of a handshake. */
export class Handshakes {
  constructor(
    private readonly credentials: Credentials,
    private readonly random: RandomBytes,
  ) {}

  /** Throws `Malformed` if the roster has no usable key for `peer`. */
  call(peer: string, address: Address): Call {
    const { name, own, roster } = this.credentials;
    const theirs = publicBytes(roster.get(peer)?.publicKey);
    if (!theirs) throw new Malformed("not in the roster");
    const id = this.newId();
    const payload = new Writer();
    payload.u48(Date.now());
    payload.string(peer);
    payload.string(name);
    const datagram = writeHeader(new Writer(), Kind.initiation, 0, id);
    const read = initiate(prologue(id), own, this.ephemeral(), theirs, payload.view(), datagram);
    checksum.seal(datagram);
    function finish(from: number, body: Reader, now: number): Tunnel {
      const result = read(body);
      if (new Reader(result.payload).u48() !== from) throw new Malformed("a response's id was changed");
      return new Tunnel(id, { peer, id: from, address }, result, now);
    }
    return { id, peer, address, datagram: datagram.copy(), finish };
  }

  /** Reads the body of an initiation. Throws `Malformed`. */
  answer(from: number, body: Reader, address: Address, question: string, now: number): Answer | Refusal {
    const { name, own, roster } = this.credentials;
    let initiation: Initiation;
    try {
      initiation = readInitiation(prologue(from), own, body);
    } catch (error) {
      if (error instanceof Malformed) return Refusal.calleeKey;
      throw error;
    }
    const claims = new Reader(initiation.payload);
    const stamp = claims.u48();
    if (claims.string() !== name) return Refusal.calleeKey;
    const peer = claims.string();
    if (roster.get(peer)?.publicKey !== publicText(initiation.initiator)) return Refusal.callerKey;
    const id = this.newId();
    const payload = new Writer();
    payload.u48(id);
    const datagram = writeHeader(new Writer(), Kind.response, from, id);
    const ciphers = initiation.respond(this.ephemeral(), payload.view(), datagram);
    checksum.seal(datagram);
    const tunnel = new Tunnel(id, { peer, id: from, address }, ciphers, now);
    return { tunnel, question, stamp, datagram: datagram.copy() };
  }

  private newId(): number {
    return new Reader(this.random(6)).u48() || 1;
  }

  private ephemeral(): KeyPair {
    return new KeyPair(this.random(KEY_BYTES));
  }
}
