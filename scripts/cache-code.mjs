// Runs psc with this script's arguments, then saves all that V8 compiled on the way, for the launcher to reuse.
import { writeFileSync } from "node:fs";
import { cache, script } from "./launcher.mjs";

process.on("exit", () => {
  writeFileSync(cache, script.createCachedData());
  // A finding in the sample is for the tests to report, not the build.
  if (process.exitCode === 1) process.exitCode = 0;
});
