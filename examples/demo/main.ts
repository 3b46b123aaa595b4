// From a specification to processes that talk over UDP. Run it with `npm run demo`.
import { runSaga } from "../order-saga/saga.js";
import { runProcesses } from "../support/processes.js";
import { psc } from "../support/psc.js";
import { holdMeeting } from "../voting/meeting.js";

try {
  console.log("1. A protocol in which a role must act on what it cannot see is refused.\n");
  psc(["check", "examples/demo/blind.psc"], { expected: 1 });

  console.log("\n2. A sound one, recursive and with three parties, is checked and turned into TypeScript.\n");
  psc(["check", "specs/install.psc"]);
  psc(["generate", "specs/install.psc"]);

  console.log("\n3. Three processes play it over loopback UDP, and each loses 20% of what it sends.\n");
  const names = ["developer", "installer", "registry"];
  const finals = await runProcesses(new URL("agents.ts", import.meta.url), names);
  if (finals.some((final) => final !== "Installed")) throw new Error(`the agents have ended in ${finals.join(", ")}`);
  console.log("\nAll three agree on the ending: Installed.");

  console.log("\n4. A meeting, checked once for every size, votes with one process for each member.\n");
  psc(["check", "specs/voting.psc"]);
  await holdMeeting();

  console.log(
    "\n5. Five processes, each with a store, take orders through a crash, a cancel, a deadline and a death.\n",
  );
  await runSaga();
} catch (error) {
  console.error(`The demo has failed: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
