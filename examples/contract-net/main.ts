// A contract net that outlives one of its winners.
import { runProcesses } from "../support/processes.js";
import { farms, VICTIM } from "./farms.js";

const names = ["studio", ...Object.keys(farms)];
const results = await runProcesses(new URL("agents.ts", import.meta.url), names, VICTIM);
console.log(`\n${names.map((name, index) => `${name}: ${String(results[index])}`).join("\n")}`);
if (results[0] !== "Done") throw new Error("the job is not done");
