// How long a cancel takes to reach everyone, in round trips of virtual time.
import { chosen, median, printTable, verdict, whole } from "../support.js";
import { cancelNested, worstOfFirstContacts } from "./nested.js";
import type { Delays } from "./stage.js";
import { cancelWide } from "./wide.js";

const TARGET = 4;

const HEADINGS = ["keeper has taken it", "all have the mark", "target"];
const cellsOf = ({ taken, marked }: Delays): string[] => [
  taken.toFixed(2),
  marked.toFixed(2),
  `${TARGET} ${verdict(marked <= TARGET)}`,
];

const inFlight: Record<string, (depth: number) => Promise<Delays>> = {
  nothing: (depth) => cancelNested({ depth }),
  "a stream": (depth) => cancelNested({ depth, streams: true }),
  "a stream and a first contact": (depth) => worstOfFirstContacts({ depth, streams: true }),
  "the same, with no links yet": (depth) => worstOfFirstContacts({ depth, streams: true, unlinked: true }),
};

async function nested(): Promise<void> {
  const rows = [["in flight", "depth", ...HEADINGS]];
  for (const [name, measure] of Object.entries(inFlight))
    for (const depth of [1, 10, 100]) rows.push([name, String(depth), ...cellsOf(await measure(depth))]);
  printTable("Round trips from a client's choice to cancel nested calls", rows);
}

async function each(): Promise<void> {
  const rows = [["members", ...HEADINGS, "datagrams", "ms of CPU", "µs for each"]];
  for (const size of [100, 1000, 5000]) {
    // The first conversations warm the code.
    const costs = (await cancelWide(size, 10)).slice(3);
    const [taken = 0, marked = 0, datagrams = 0, cpu = 0] = (
      ["taken", "marked", "datagrams", "cpuMilliseconds"] as const
    ).map((figure) => median(costs.map((cost) => cost[figure])));
    rows.push([whole(size), ...cellsOf({ taken, marked }), whole(datagrams), whole(cpu), whole((1000 * cpu) / size)]);
  }
  printTable("The same for an `each`, with the cost to all agents together", rows);
}

export async function cancelSuite(row?: string): Promise<void> {
  for (const [, measure] of chosen({ nested, each }, row)) await measure();
}
