#!/usr/bin/env node
// Becomes dist/cli.js. Runs the bundled program with the code that V8 compiled for it during the build.
// V8 ignores a cache from another version of itself, and compiles as usual.

// Importing a built-in module would load all of its lazy parts too.
const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

const program = new URL("../dist/cli/main.cjs", import.meta.url);
export const cache = new URL("../dist/cli/main.cache", import.meta.url);

export const script = new Script(`(function (require, moduleUrl) {"use strict";${readFileSync(program, "utf8")}\n})`, {
  filename: program.href,
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
script.runInThisContext()(createRequire(program), program.href);
