// Connections that break, on a network in memory that loses nothing by itself. They stand for WebSocket in virtual time.
import type { Clock } from "../../src/runtime/clock.js";
import type { ConnectionWatcher, Socket } from "../../src/runtime/link/socket.js";
import { seeded } from "../../src/runtime/random.js";
import type { Plan } from "./plan.js";

/** The longest time for which a connection is broken. */
const MAX_BREAK = 400;

/** The same plan, in which connections break where datagrams would have been lost, at a fifth of the rate. */
export function overConnections<P extends Plan>(plan: P): P {
  const rates = { loss: 0, duplicate: 0, reorder: 0, corrupt: 0, stray: 0, delay: 0 };
  return { ...plan, rates, breaks: plan.rates.loss / 5 };
}

/** Gives the function that makes a socket one of connections, if the plan has them. */
export function connectionsOf(
  { breaks, seed }: Plan,
  clock: Clock,
  counters: { lost: number },
): (socket: Socket) => Socket {
  if (breaks === undefined) return (socket) => socket;
  const random = seeded(seed + 0.75);
  const watchers = new Map<string, ConnectionWatcher>();
  const pairs = new Map<string, { number: number; broken: boolean }>();
  function pairOf(...names: string[]) {
    const key = names.toSorted().join("\n");
    return pairs.get(key) ?? pairs.set(key, { number: 0, broken: false }).get(key)!;
  }

  /** Each end finds out in its own time, or not at all if the other is back first. */
  function cut(one: string, other: string): void {
    const pair = Object.assign(pairOf(one, other), { broken: true });
    pair.number++;
    const duration = MAX_BREAK * random();
    const tell = (at: number, word: "connected" | "disconnected", agent: string, peer: string) =>
      clock.after(at, () => watchers.get(agent)?.[word](peer, "its connection broke"));
    for (const [agent, peer] of [
      [one, other],
      [other, one],
    ] as const)
      if (random() < 0.8) tell(duration * random(), "disconnected", agent, peer);
    clock.after(duration, () => (pair.broken = false));
    tell(duration, "connected", one, other);
    tell(duration, "connected", other, one);
  }

  return (socket) => {
    const name = socket.address;
    let own: ConnectionWatcher | undefined;
    return {
      ...socket,
      // Each end stands for a client, which knows where its peer is.
      resolvesAll: false,
      connections: {
        nameAt: (address) => address,
        isOpen: (address) => !pairOf(name, address).broken,
        watch: (watcher) => void watchers.set(name, (own = watcher)),
        expel(address) {
          throw new Error(`${name} has expelled ${address}`);
        },
      },
      send(datagram, to) {
        const pair = pairOf(name, to);
        if (pair.broken) counters.lost++;
        else {
          socket.send(Uint8Array.of(pair.number, ...datagram), to);
          if (random() < breaks) cut(name, to);
        }
      },
      listen: (receive) =>
        socket.listen((bytes, from) => {
          if (bytes[0] === pairOf(name, from).number % 256) receive(bytes.subarray(1), from);
          else counters.lost++;
        }),
      close() {
        if (watchers.get(name) === own) watchers.delete(name);
        return socket.close();
      },
    };
  };
}
