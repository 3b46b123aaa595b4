// What the search for notices adds to `psc check`, as a whole process.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inScratch, psc } from "./process.js";
import { careless, type Careless } from "./specs.js";
import { median, printTable, verdict } from "./support.js";

const shapes: [string, Careless][] = [
  ["20 states, 4 roles", { states: 20, roles: 4, reach: 5 }],
  ["20 states, 4 roles, 2 calls", { states: 20, roles: 4, reach: 5, callEvery: 10 }],
  ["100 states, 4 roles", { states: 100, roles: 4, reach: 5 }],
  ["100 states, 8 roles", { states: 100, roles: 8, reach: 100 }],
  ["100 states, 4 roles, 4 calls", { states: 100, roles: 4, reach: 5, callEvery: 25 }],
  ["1,000 states, 8 roles", { states: 1000, roles: 8, reach: 5 }],
  ["1,000 states, 8 roles, far jumps", { states: 1000, roles: 8, reach: 1000 }],
  ["1,000 states, 8 roles, 20 calls", { states: 1000, roles: 8, reach: 5, callEvery: 50 }],
  ["1,000 states, 8 roles, in a callee", { states: 1000, roles: 8, reach: 5, called: true }],
];

function millisecondsToCheck(cwd: string, text: string, status: number): number {
  writeFileSync(join(cwd, "a.psc"), text);
  const start = performance.now();
  const run = spawnSync(process.execPath, [...psc.slice(1), "check", "a.psc"], { cwd, stdio: "ignore" });
  if (run.status !== status) throw new Error(`psc check ended with ${run.status}`);
  return performance.now() - start;
}

export function noticesSuite(): void {
  inScratch((cwd) => {
    const rows = shapes.map(([name, shape]) => {
      const [asking, told] = [careless(shape), careless(shape, true)];
      const runs = Array.from({ length: shape.states > 100 ? 3 : 21 }, () => ({
        asking: millisecondsToCheck(cwd, asking, 0),
        told: millisecondsToCheck(cwd, told, 0),
        refused: millisecondsToCheck(cwd, asking.replaceAll(" with notices", ""), 1),
      }));
      const time = median(runs.map((run) => run.asking));
      const ratios = (["refused", "told"] as const).map((peer) => median(runs.map((run) => run.asking / run[peer])));
      const target = shape.states > 100 ? `5 s ${verdict(time < 5000)}` : `2 ${verdict(Math.max(...ratios) <= 2)}`;
      return [name, time.toFixed(0), ...ratios.map((ratio) => ratio.toFixed(2)), target];
    });
    const tooLarge = millisecondsToCheck(cwd, careless({ states: 10_000, roles: 8, reach: 5 }), 1);
    printTable("psc check with notices, against the same file without and a twin that tells everyone everything", [
      ["specification", "ms", "to without", "to the twin", "target"],
      ...rows,
      ["10,000 states, 8 roles: `limit`", tooLarge.toFixed(0), "", "", ""],
    ]);
  });
}
