// npm run test:install. Installs the package as users do, outside the checkout, and follows the tutorial to the letter.
// It needs the registry and a commit, so it is no part of npm test.
import assert from "node:assert/strict";
import { exec, execSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { stepsOfTutorial, tutorial, type Step } from "../docs/tutorial.js";

const scratch = mkdtempSync(join(tmpdir(), "psc-install-"));
// What `npm run` sets would lead the inner npm back to this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);
const run = async (command: string, cwd: string) =>
  (await promisify(exec)(command, { cwd, env, timeout: 240_000 })).stdout;

async function followTutorial(folder: string, specifier: string): Promise<void> {
  const cwd = join(folder, "lending");
  mkdirSync(folder);
  await run(`set -e\n${tutorial[0]!.text.replace("PACKAGE", specifier)}`, folder);
  const follow = async (step: Step) => {
    if ("file" in step) return writeFileSync(join(cwd, step.file), step.text);
    assert.equal(await run(`${step.command}; test $? = ${step.status}`, cwd), step.output);
  };
  const steps = stepsOfTutorial();
  for (const step of steps.slice(0, -2)) await follow(step);
  await Promise.all(steps.slice(-2).map(follow));
  await run("npx --no tsc", cwd);
  assert.match(await run("npx --no psc diagram lend.psc", cwd), /^<svg/);
  const openStore = `node --input-type=module -e 'import { sqlite } from "psc-lang/sqlite"; await (await sqlite("a.db").open("a")).close()'`;
  await assert.rejects(run(openStore, cwd), /run: npm install libsql/);
  await run(`npm install libsql && ${openStore}`, cwd);
  assert.equal(await run("npx --no psc conversations list --store a.db", cwd), "a.db has no conversations.\n");
  assert.match(await run("npx --no psc init && npm install && npm start", cwd), /Inside\n$/);
  console.log(`The tutorial works from ${specifier}`);
}

try {
  const tarball = join(
    scratch,
    execSync(`npm pack --silent --pack-destination "${scratch}"`, { encoding: "utf8" }).trim(),
  );
  execSync(`publint run --strict "${tarball}" && attw "${tarball}" --quiet`, { stdio: "inherit" });
  await followTutorial(join(scratch, "packed"), tarball);
  await followTutorial(join(scratch, "git"), `git+${pathToFileURL(resolve(".")).href}`);
} finally {
  rmSync(scratch, { recursive: true });
}
