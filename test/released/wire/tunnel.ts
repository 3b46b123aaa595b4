// One end of a tunnel, on noise-handshake, which shares no code with the runtime.
import Noise from "noise-handshake";
import Cipher from "noise-handshake/cipher.js";
import curve from "noise-handshake/dh.js";
import { join, Reader, u48, u8 } from "./bytes.js";
import { Kind, readDatagram, withCrc, withoutCrc, writeDatagram, type Datagram } from "./datagrams.js";

/** An agent's secrets in one recorded handshake. */
export interface Secrets {
  readonly key: Buffer;
  readonly ephemeral: Buffer;
}

export const publicKeyOf = (secret: Buffer): Buffer => curve.generateKeyPair(Buffer.from(secret)).publicKey;

function handshake({ key, ephemeral }: Secrets, callerId: number, callee?: Secrets) {
  const noise = new Noise("IK", callee !== undefined, curve.generateKeyPair(Buffer.from(key)));
  noise.e = curve.generateKeyPair(Buffer.from(ephemeral));
  noise.initialise(join(Buffer.from("psc-lang"), u8(1), u48(callerId)), callee && publicKeyOf(callee.key));
  return noise;
}

export class Tunnel {
  private counter = 0;

  private constructor(
    private readonly keys: { tx: Buffer; rx: Buffer },
    private readonly theirId: number,
  ) {}

  /** Takes the caller's place in a recorded initiation, and gives a function that reads a response to it. */
  static resume(initiation: Datagram, caller: Secrets, callee: Secrets) {
    const payload = handshake(callee, initiation.from).recv(Buffer.from(initiation.body));
    const noise = handshake(caller, initiation.from, callee);
    noise.send(payload);
    return ({ to, from, body }: Datagram) => {
      const stated = new Reader(noise.recv(Buffer.from(body))).u48();
      if (to !== initiation.from || stated !== from) throw new Error("a response has the wrong ids");
      return new Tunnel(noise, from);
    };
  }

  static answer({ from, body }: Datagram, callee: Secrets, id: number) {
    const noise = handshake(callee, from);
    const payload = new Reader(noise.recv(Buffer.from(body)));
    payload.u48();
    const names = { callee: payload.string(), caller: payload.string() };
    const response = withCrc(writeDatagram({ kind: Kind.response, to: from, from: id, body: noise.send(u48(id)) }));
    return { tunnel: new Tunnel(noise, from), response, names };
  }

  seal(plain: Buffer) {
    const from = this.counter++;
    const body = cipher(this.keys.tx, from).encrypt(plain);
    return writeDatagram({ kind: Kind.sealed, to: this.theirId, from, body });
  }

  open({ from, body }: Datagram) {
    return readDatagram(cipher(this.keys.rx, from).decrypt(body));
  }
}

function cipher(key: Buffer, counter: number) {
  const state = new Cipher(key);
  state.setNonce(counter);
  return state;
}

/** A datagram as it travels. Only a sealed one has no CRC. */
export function readOuter(buffer: Buffer) {
  if (buffer.length > 1200) throw new Error(`a datagram has ${buffer.length} bytes`);
  return readDatagram(buffer[1] === Kind.sealed ? buffer : withoutCrc(buffer));
}
