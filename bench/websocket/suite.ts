// A request and its answer over one WebSocket between two processes, against a JSON echo on bare `ws`.
import type { Name } from "../contenders.js";
import { entry, race, runAlone } from "../race.js";
import { against, chosen, printTable, whole, type Suite } from "../support.js";

const TARGET = 0.7;

const ROWS: Record<string, { work: string; lanes: number; ours: Name; target?: number }> = {
  one: { work: "one request and answer at a time", lanes: 1, ours: "longOverWebSocket", target: TARGET },
  many: { work: "256 conversations at once", lanes: 256, ours: "longOverWebSocket", target: TARGET },
  new: { work: "a new conversation for each, 64 at a time", lanes: 64, ours: "shortOverWebSocket" },
};

export const websocketSuite: Suite = async (row, column) => {
  const table = [["row", "work", "echoes/s", "psc", "target"]];
  for (const [name, { work, lanes, ours, target }] of chosen(ROWS, row)) {
    const columns = { echo: entry("jsonEcho", 1), psc: entry(ours, 1) };
    if (column !== undefined) return runAlone(columns, column, lanes);
    const { echo, psc } = await race(columns, lanes);
    table.push([name, work, whole(echo?.rate), psc?.ratio.toFixed(2) ?? "", target ? against(psc?.ratio, target) : ""]);
  }
  printTable("WebSocket, as a ratio to a JSON echo on bare ws", table);
};
