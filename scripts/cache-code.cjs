// Runs psc with this script's arguments, then saves all that V8 compiled on the way, for the launcher to reuse.
const { writeFileSync } = require("node:fs");
const { cache, script } = require("./launcher.cjs");

process.on("exit", () => writeFileSync(cache, script.createCachedData()));
