import { runProcesses } from "../support/processes.js";
import { members } from "./members.js";

export async function holdMeeting(): Promise<void> {
  const finals = await runProcesses(new URL("agents.ts", import.meta.url), ["chair", ...Object.keys(members)]);
  if (finals.some((final) => final !== "Carried")) throw new Error(`the agents have ended in ${finals.join(", ")}`);
  console.log(`\nAll ${finals.length} agree on the ending: Carried.`);
}
