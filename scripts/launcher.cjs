#!/usr/bin/env node
// Becomes dist/cli.js. Runs a bundle of the program with the code that V8 compiled for it during the build.
// V8 ignores a cache from another version of itself, and compiles as usual.
const { existsSync, readFileSync } = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { Script } = require("node:vm");

const program = path.join(__dirname, "../dist/cli", process.argv[2] === "check" ? "check.cjs" : "main.cjs");
const cache = program.replace(/cjs$/, "cache");
const bundle = readFileSync(program);
// V8 checks only the length of the source, so the cache begins with a copy of the bundle that it was made for.
// Comparing with that is quicker than loading a hash function, and npm keeps no file times to go by.
const saved = existsSync(cache) ? readFileSync(cache) : undefined;
const cachedData = saved?.subarray(0, bundle.length).equals(bundle) ? saved.subarray(bundle.length) : undefined;
const script = new Script(bundle.toString(), { filename: program, cachedData });
module.exports = { bundle, cache, script };

// Commander asks for child_process, which is slow to load, and needs it only for programs of several files.
const load = (name) => (name === "node:child_process" ? {} : require(name));
script.runInThisContext()(load, pathToFileURL(program).href);
