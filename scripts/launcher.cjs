#!/usr/bin/env node
// Becomes dist/cli.js. Runs a bundle of the program with the code that V8 compiled for it during the build.
// V8 ignores a cache from another version of itself, and compiles as usual.
const { existsSync, readFileSync } = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const program = path.join(__dirname, "../dist/cli", process.argv[2] === "check" ? "check.cjs" : "main.cjs");
const cache = program.replace(/cjs$/, "cache");
const script = new Script(readFileSync(program, "utf8"), {
  filename: program,
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
module.exports = { cache, script };

// Commander asks for child_process, which is slow to load, and needs it only for programs of several files.
const load = (name) => (name === "node:child_process" ? {} : require(name));
script.runInThisContext()(load, pathToFileURL(program).href);
