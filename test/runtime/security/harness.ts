import { generateKey } from "../../../src/runtime/security/keys.js";
import { credentialsOf, type Roster } from "../../../src/runtime/security/roster.js";
import { SecureSocket } from "../../../src/runtime/security/secure-socket.js";
import { type MemoryOptions, memoryNetwork, type TappedDatagram } from "../../../src/runtime/transports/memory.js";
import type { Socket } from "../../../src/runtime/transports/transport.js";
import { join } from "../link/harness.js";

export const keys = { a: generateKey(), b: generateKey(), c: generateKey() };
export const roster: Roster = Object.fromEntries(
  Object.entries(keys).map(([name, { publicKey }]) => [name, { publicKey }]),
);

/** An endpoint with keys. `raw` is the socket below them. `alias` is the name that its links claim. */
export async function secured(raw: Socket, name: string, key = keys[name], known = roster, alias = name) {
  const socket = new SecureSocket(raw, credentialsOf(name, key, known));
  return Object.assign(await join({ open: async () => socket }, alias), { raw });
}

/** Agents a and b with keys, on a network that logs its datagrams and loses those that `wire.lose` picks. */
export async function securePair(options: MemoryOptions = {}) {
  const wire = { log: [] as TappedDatagram[], lose: (_datagram: TappedDatagram) => false };
  const network = memoryNetwork({
    latency: 5,
    ...options,
    tap: (datagram) => wire.log.push(datagram) > 0 && !wire.lose(datagram),
  });
  const start = async (name: string, address = name) => secured(await network.open(address), name);
  return { network, wire, start, a: await start("a"), b: await start("b") };
}
