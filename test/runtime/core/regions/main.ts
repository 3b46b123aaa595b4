// npm run interleavings [name …]
import { cases } from "./cases.js";
import { explore } from "./judge.js";

const wanted = process.argv.slice(2);
for (const [name, setting] of cases) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  const began = performance.now();
  // One search for each agent that can die keeps the heap small.
  const searches = (setting.faults ?? []).map((fault) => explore({ ...setting, faults: [fault] }));
  const worlds = searches.reduce((sum, search) => sum + search.worlds, 0);
  const runs = new Set(searches.flatMap(({ ends }) => ends.map(({ run }) => run)));
  console.log(`${name}: ${worlds} states, ${runs.size} runs, ${((performance.now() - began) / 1000).toFixed(0)} s`);
}
