// Runs psc with this script's arguments, then saves all that V8 compiled on the way, for the launcher to reuse.
const { writeFileSync } = require("node:fs");
const { bundle, cache, script } = require("./launcher.cjs");

process.on("exit", () => writeFileSync(cache, Buffer.concat([bundle, script.createCachedData()])));
