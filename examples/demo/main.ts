// From a specification to processes that talk over UDP. Run it with `npm run demo`.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { runProcesses } from "../support/processes.js";
import { holdMeeting } from "../voting/meeting.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

function psc(expected: number, ...args: string[]): void {
  console.log(`$ psc ${args.join(" ")}`);
  const { status } = spawnSync(process.execPath, ["dist/cli.js", ...args], { cwd: root, stdio: ["ignore", 1, 1] });
  if (status !== expected) throw new Error(`psc has ended with status ${status}, not ${expected}`);
}

try {
  console.log("1. A protocol in which a role must act on what it cannot see is refused.\n");
  psc(1, "check", "examples/demo/blind.psc");

  console.log("\n2. A sound one, recursive and with three parties, is checked and turned into TypeScript.\n");
  psc(0, "check", "specs/install.psc");
  psc(0, "generate", "specs/install.psc");

  console.log("\n3. Three processes play it over loopback UDP, and each loses 20% of what it sends.\n");
  const names = ["developer", "installer", "registry"];
  const finals = await runProcesses(new URL("agents.ts", import.meta.url), names);
  if (finals.some((final) => final !== "Installed")) throw new Error(`the agents have ended in ${finals.join(", ")}`);
  console.log("\nAll three agree on the ending: Installed.");

  console.log("\n4. A meeting, checked once for every size, votes with one process for each member.\n");
  psc(0, "check", "specs/voting.psc");
  await holdMeeting();
} catch (error) {
  console.error(`The demo has failed: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
