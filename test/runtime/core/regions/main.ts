// npm run interleavings [-- NAME … | -- random COUNT [FIRST-SEED]]
import { cases } from "./cases.js";
import { explore } from "./judge.js";
import { randomCase } from "./random.js";

const [first, ...rest] = process.argv.slice(2);

if (first === "random") {
  const [count = 500, from = 0] = rest.map(Number);
  let [next, ends] = [from, 0];
  for (let done = 0; done < count; done++) {
    const { seed, ...setting } = randomCase(next);
    next = seed + 1;
    try {
      ends += explore({ ...setting, faults: [] }, { count: 10, seed }).ends.length;
      ends += explore(setting, { count: 30, seed }).ends.length;
    } catch (error) {
      console.log(`seed ${seed}\n${setting.text}\n${(error as Error).message}\n`);
      process.exitCode = 1;
    }
  }
  console.log(`${count} specifications, ${ends} distinct ends`);
} else {
  for (const [name, setting] of cases) {
    if (first && ![first, ...rest].includes(name)) continue;
    // One search for each agent that can die keeps the heap small.
    const searches = setting.faults!.map((fault) => explore({ ...setting, faults: [fault] }));
    const worlds = searches.reduce((sum, search) => sum + search.worlds, 0);
    const runs = new Set(searches.flatMap(({ ends }) => ends.map(({ run }) => run)));
    console.log(`${name}: ${worlds} states, ${runs.size} runs`);
  }
}
