// What released agents sent and printed in one scenario.
import { Kind, readPacket, type Datagram } from "./wire/datagrams.js";
import { publicKeyOf, readOuter, Tunnel, type Secrets } from "./wire/tunnel.js";

export const LATENCY = 1;

/** As it is kept in a file. Bytes are in base64. */
export interface Recording {
  /** The lines of each agent. */
  readonly output: Record<string, string[]>;
  /** With keys, each agent's secret key, and every ephemeral secret that was drawn. */
  readonly secrets?: { readonly keys: Record<string, string>; readonly ephemeral: string[] };
  /** The millisecond, sender, recipient and bytes of those that arrived. */
  readonly datagrams: [time: number, from: string, to: string, bytes: string][];
}

const decode = (text: string) => Buffer.from(text, "base64");

/** The one handshake of a recording with keys. */
export function handshakeOf({ secrets, datagrams }: Recording) {
  if (!secrets) return undefined;
  const [initiation, response] = datagrams.slice(0, 2).map(([, from, , text]) => {
    const bytes = decode(text);
    const datagram = readOuter(bytes);
    const isOwn = (secret: Buffer) => publicKeyOf(secret).equals(datagram.body.subarray(0, 32));
    const own: Secrets = { key: decode(secrets.keys[from]!), ephemeral: secrets.ephemeral.map(decode).find(isOwn)! };
    return { from, bytes, datagram, secrets: own };
  });
  return { initiation: initiation!, response: response! };
}

/** The datagrams of the links, decrypted if need be. */
export function datagramsOf(recording: Recording) {
  const handshake = handshakeOf(recording);
  const tunnels = new Map<string, Tunnel>();
  if (handshake) {
    const { initiation, response } = handshake;
    const finish = Tunnel.resume(initiation.datagram, initiation.secrets, response.secrets);
    tunnels.set(initiation.from, finish(response.datagram));
    tunnels.set(response.from, Tunnel.answer(initiation.datagram, response.secrets, response.datagram.from).tunnel);
  }
  return recording.datagrams.slice(handshake ? 2 : 0).map(([time, from, to, text]) => {
    const outer = readOuter(decode(text));
    const datagram: Datagram = outer.kind === Kind.sealed ? tunnels.get(to)!.open(outer) : outer;
    return { time, from, to, datagram, packet: readPacket(datagram) };
  });
}
