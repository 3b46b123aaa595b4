// The one process that serves all clients. It sends its URL, and then what it has used whenever it is asked.
import { quoting } from "../service/ours.js";
import { openEcho, openShop } from "./ends.js";

export interface Usage {
  readonly heap: number;
  readonly resident: number;
  /** Microseconds of CPU, before and after the collection of garbage that measuring takes. */
  readonly cpuBefore: number;
  readonly cpuAfter: number;
  /** Conversations, or the echo's connections. */
  readonly open: number;
}

/** As often as an agent pings a client that is quiet. */
const PING_EVERY = 15_000;

async function serve(): Promise<[url: string, open: () => number]> {
  if (process.argv[2] === "psc") {
    const { agent, address } = await openShop();
    agent.serve(quoting);
    return [address, () => agent.stats().conversations.open];
  }
  const [{ clients }, url] = await openEcho();
  setInterval(() => clients.forEach((client) => client.ping()), PING_EVERY);
  return [url, () => clients.size];
}

function cpu(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

const [url, open] = await serve();
process.on("disconnect", () => process.exit());
process.on("message", () => {
  const cpuBefore = cpu();
  gc?.();
  const { heapUsed, external, rss } = process.memoryUsage();
  process.send?.({
    heap: heapUsed + external,
    resident: rss,
    open: open(),
    cpuBefore,
    cpuAfter: cpu(),
  } satisfies Usage);
});
process.send?.(url);
