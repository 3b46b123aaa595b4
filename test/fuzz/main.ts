// npm run fuzz -- TARGET [SECONDS [FIRST_SEED]]
import { targets } from "./targets.js";

const [name = "", seconds = "600", first = "1000000"] = process.argv.slice(2);
const target = targets[name];
if (!target) {
  console.error(`Name a target: ${Object.keys(targets).join(", ")}.`);
  process.exit(2);
}
const faults = new Set<string>();
let [count, accepted, slowest] = [0, 0, { time: 0, seed: 0 }];
for (const end = performance.now() + 1000 * Number(seconds); count === 0 || performance.now() < end; count++) {
  const [seed, start] = [Number(first) + count, performance.now()];
  try {
    accepted += Number(target(seed));
  } catch (error) {
    const fault = String(error).split("\n")[0]!;
    if (faults.size < faults.add(fault).size) console.log(`Seed ${seed}:`, error);
  }
  if (performance.now() - start > slowest.time) slowest = { time: performance.now() - start, seed };
}
console.log(
  `${name}: ${count} inputs, ${accepted} accepted, ${faults.size} kinds of fault; seed ${slowest.seed} took ${Math.round(slowest.time)} ms`,
);
process.exitCode = Number(faults.size > 0);
