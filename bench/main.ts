// npm run bench [-- SUITE…]
import { cpus } from "node:os";
import { compilerSuites } from "./compiler.js";
import { networkSuites } from "./network/suites.js";
import type { Suite } from "./support.js";
import { verifySuite } from "./verify.js";

const suites = new Map(Object.entries<Suite>({ ...compilerSuites, ...networkSuites, verify: verifySuite }));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : [...suites.keys()];
const unknown = chosen.find((name) => !suites.has(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark ${JSON.stringify(unknown)}; there are ${[...suites.keys()].join(", ")}.`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of chosen) await suites.get(name)?.();
