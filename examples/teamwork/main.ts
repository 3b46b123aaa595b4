// The four stages of cooperative problem solving, in which the lead changes hands.
import { runProcesses } from "../support/processes.js";
import { crew, INITIATOR } from "./crew.js";

const names = Object.keys(crew);
const finals = await runProcesses(new URL("agents.ts", import.meta.url), names);
console.log(`\n${names.map((name, index) => `${name}: ${String(finals[index])}`).join("\n")}`);
if (finals[names.indexOf(INITIATOR)] !== "Achieved") throw new Error("the goal is not achieved");
