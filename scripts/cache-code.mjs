// Runs psc with this script's arguments, then saves all that V8 compiled on the way, for the launcher to reuse.
import { writeFileSync } from "node:fs";
import { cache, script } from "./launcher.mjs";

process.on("exit", () => writeFileSync(cache, script.createCachedData()));
