// Installs and builds, each only if needed, so that `npm test` and `npm run demo` work straight after a clone.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(command) {
  console.error(`> ${command}`);
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

function installed() {
  const read = (path) => JSON.parse(readFileSync(path, "utf8"));
  const { dependencies, devDependencies } = read("package.json");
  const { packages } = read("package-lock.json");
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const manifest = `node_modules/${name}/package.json`;
    return existsSync(manifest) && read(manifest).version === packages[`node_modules/${name}`]?.version;
  });
}

function built() {
  const changed = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const inputs = ["src", "scripts"].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  // The build writes this file last.
  const builtAt = changed("dist/cli.js");
  return [...inputs, "package.json", "package-lock.json"].every((path) => changed(path) < builtAt);
}

if (!installed()) run("npm ci --include=dev --no-audit --no-fund");
if (!built()) run("node scripts/build.mjs");
