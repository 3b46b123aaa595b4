import { Endpoint } from "../../../src/runtime/link/endpoint.js";
import type { Link, LinkEnd } from "../../../src/runtime/link/link.js";
import { type MemoryOptions, memoryNetwork, type TappedDatagram } from "../../../src/runtime/transports/memory.js";
import type { Transport } from "../../../src/runtime/transports/transport.js";

export const SILENCE = 30_000;

/** A package is a label and a filling that follows from it, which the receiver checks. */
export function write(link: Link, label: string, size = 0, quiet = false) {
  const writer = link.begin();
  writer.string(label);
  writer.bytes(filling(label, size));
  link.commit(quiet);
}

const PATTERN = Buffer.from(Array.from({ length: 251 }, (_, i) => i));
const filling = (label: string, size: number) => Buffer.alloc(size, Buffer.concat([Buffer.from(label), PATTERN]));

export async function join(transport: Transport, name: string, silence = SILENCE) {
  const socket = await transport.open(name);
  const agent = {
    socket,
    got: [] as string[],
    ends: [] as LinkEnd[],
    react: (_link: Link, _label: string): unknown => undefined,
    onEnd: (_link: Link) => {},
    send: (to: string, label: string, size = 0) => write(endpoint.link(to), label, size),
    get endpoint() {
      return endpoint;
    },
  };
  const endpoint: Endpoint = new Endpoint({
    name,
    socket,
    silence,
    listener: {
      receive(link, reader) {
        const label = reader.string();
        const bytes = reader.bytes();
        const whole = reader.remaining === 0 && filling(label, bytes.length).equals(bytes);
        agent.got.push(whole ? label : `damaged ${label}`);
        agent.react(link, label);
      },
      end(link, why) {
        agent.ends.push(why);
        agent.onEnd(link);
      },
    },
  });
  return agent;
}

/** Agents a and b on a network that logs its datagrams and loses those that `wire.lose` picks. */
export async function pair(options: MemoryOptions = {}) {
  const wire = { log: [] as TappedDatagram[], lose: (_datagram: TappedDatagram) => false };
  const network = memoryNetwork({
    latency: 5,
    ...options,
    tap: (datagram) => wire.log.push(datagram) > 0 && !wire.lose(datagram),
  });
  return { network, wire, a: await join(network, "a"), b: await join(network, "b") };
}

/** The same, with the link established and nothing logged or received. */
export async function linked(options: MemoryOptions = {}) {
  const world = await pair(options);
  world.a.send("b", "first");
  await world.network.sleep(1000);
  world.b.got.length = world.wire.log.length = 0;
  return world;
}

export const labels = (count: number, prefix = "") => Array.from({ length: count }, (_, i) => `${prefix}${i}`);
export const drained = (link: Link, level = 0) => new Promise<void>((resolve) => link.drained(level, resolve));
