import type { Clock } from "../clock.js";
import { seeded } from "../random.js";
import { type FaultOptions, Faults, type FaultyTransport } from "./faults.js";
import { checkDelay, checkDuration } from "../quantities.js";
import { SystemClock } from "./system-clock.js";
import type { Receive, Socket } from "./transport.js";
import { VirtualClock } from "./virtual-clock.js";

/** A datagram as it is sent. */
export interface TappedDatagram {
  readonly from: string;
  readonly to: string;
  readonly bytes: Uint8Array;
  readonly time: number;
}

export interface MemoryOptions extends FaultOptions {
  /** Milliseconds one way. By default 1 in virtual time, and 0 in real time. */
  readonly latency?: number;
  /** Virtual time, the default, jumps to the next timer as soon as promises have settled. */
  readonly time?: "virtual" | "real";
  /** Jump to routine timers too, with no real pause. For simulations whose handlers never wait on real time. */
  readonly rush?: boolean;
  /** While a handler's or an observer's promise is pending, virtual time moves no faster than real time. */
  readonly patient?: boolean;
  /** Sees each datagram before the faults do. If it returns `false`, the datagram is lost. */
  readonly tap?: (datagram: TappedDatagram) => unknown;
}

/** A network within this process, on which an agent's address is its name. */
export interface MemoryNetwork extends FaultyTransport {
  readonly clock: Clock;
  readonly sleep: (milliseconds: number) => Promise<void>;
  /** Loses all that is sent between `side` and `other`, which by default is everyone else. */
  partition(side: string | readonly string[], other?: string | readonly string[]): void;
  /** Ends all partitions. */
  heal(): void;
  /** Cuts an agent off for good, without a goodbye, and frees its name. */
  crash(name: string): void;
}

export function memoryNetwork(options: MemoryOptions = {}): MemoryNetwork {
  const { time = "virtual", rush = false, patient = false, latency = time === "real" ? 0 : 1 } = options;
  if (time !== "virtual" && time !== "real") throw new RangeError(`time must be "virtual" or "real"`);
  const clock = time === "virtual" ? new VirtualClock(rush ? "rush" : "free", patient) : new SystemClock();
  return networkOn(clock, latency, options).network;
}

/** The network on a clock that its caller keeps. `socket` opens a name at once. */
export function networkOn(
  clock: Clock,
  latency: number,
  options: FaultOptions & Pick<MemoryOptions, "tap">,
): { network: MemoryNetwork; socket: (name: string) => Socket } {
  checkDuration("latency", latency);
  const { seed = 1, tap } = options;
  const virtual = clock instanceof VirtualClock ? clock : undefined;
  const faults = new Faults(options);
  const random = seeded(seed + 0.5);
  const ports = new Map<string, { receive?: Receive }>();
  let partitions: ((from: string, to: string) => boolean)[] = [];

  function carry(bytes: Uint8Array, from: string, to: string): void {
    if (tap?.({ from, to, bytes, time: clock.now() }) === false || partitions.some((cuts) => cuts(from, to))) {
      faults.counters.sent++;
      faults.counters.lost++;
      return;
    }
    faults.afflict(bytes, latency, (datagram, delay) => {
      const arrive = (): void => ports.get(to)?.receive?.(datagram, from);
      if (latency + delay === 0) clock.soon(arrive);
      else clock.after(latency + delay, arrive);
    });
  }

  function socket(name: string): Socket {
    if (ports.has(name)) throw new Error(`an agent called ${JSON.stringify(name)} is already on this network`);
    const port: { receive?: Receive } = {};
    const isOpen = (): boolean => ports.get(name) === port;
    ports.set(name, port);
    return {
      address: name,
      clock,
      random(bytes) {
        for (let i = 0; i < bytes.length; i++) bytes[i] = random() * 256;
      },
      // Any name will do, since its agent may yet start.
      resolve: (peer) => peer,
      resolvesAll: true,
      send(datagram, to) {
        if (isOpen()) carry(new Uint8Array(datagram), name, to);
      },
      listen(receive) {
        port.receive = receive;
      },
      async close() {
        if (isOpen()) ports.delete(name);
      },
    };
  }

  const network: MemoryNetwork = {
    clock,
    faults: faults.controls,
    counters: faults.counters,
    open: async (name) => socket(name),
    sleep: (milliseconds) =>
      new Promise((resolve) => {
        checkDelay("the argument of sleep", milliseconds);
        clock.after(milliseconds, resolve);
      }),
    partition(side, other) {
      const near = new Set([side].flat());
      const far = other === undefined ? undefined : new Set([other].flat());
      const crosses = (a: string, b: string): boolean => near.has(a) && (far ? far.has(b) : !near.has(b));
      partitions.push((from, to) => crosses(from, to) || crosses(to, from));
      virtual?.stir();
    },
    heal() {
      partitions = [];
    },
    crash(name) {
      if (!ports.delete(name)) throw new Error(`no agent called ${JSON.stringify(name)} is on this network`);
      virtual?.stir();
    },
  };
  return { network, socket };
}
