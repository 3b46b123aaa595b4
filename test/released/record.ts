// Records a release's fixtures with that release: tsx test/released/record.ts NAME FOLDER. See README.md.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { mock } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { copyOf, filesIn, fingerprintsIn, programsIn, typeErrors } from "./fixtures.js";
import type { Recording } from "./recording.js";
import { runProgram, runScenario, type Scenario } from "./run.js";

const [name, built] = process.argv.slice(2);
const folder = fileURLToPath(new URL(name ?? "", import.meta.url));
if (!name || !built || !existsSync(join(folder, "programs")) || !existsSync(join(built, "dist/cli.js"))) {
  console.error("Give the name of a folder of test/released that has programs/, then a built copy of that release.");
  process.exit(2);
}
const release = realpathSync(built);
const psc = (cwd: string, ...words: string[]) =>
  execFileSync(process.execPath, [join(release, "dist/cli.js"), ...words], { cwd, encoding: "utf8" });

const keys = join(folder, "keys");
if (!existsSync(keys)) {
  mkdirSync(keys);
  const entries = [psc(keys, "keygen", "caller"), psc(keys, "keygen", "mirror", "--address", "127.0.0.1:7001")];
  writeFileSync(join(keys, "roster.yaml"), `version: 1\nagents:\n${entries.join("")}`);
}

const work = copyOf(folder, release);
try {
  for (const made of ["specs", "generated", "recorded"]) rmSync(join(work, made), { recursive: true, force: true });
  cpSync(join(release, "specs"), join(work, "specs"), { recursive: true });
  mkdirSync(join(work, "recorded"));
  psc(work, "generate");
  const errors = typeErrors(filesIn(join(work, "programs")));
  if (errors) throw new Error(`The programs do not compile with the release:\n${errors}`);
  const keep = (file: string, text: string) => writeFileSync(join(work, "recorded", file), text);
  keep("fingerprints.json", `${JSON.stringify(fingerprintsIn(work), null, 2)}\n`);

  const { runtime, scenarios, programs, imported, loaded } = await load();
  if (!fileURLToPath(loaded).startsWith(join(release, "dist"))) throw new Error(`${loaded} is not of the release`);
  for (const program of programsIn(work)) keep(`${program}.txt`, await runProgram(programs[program], work));
  for (const [title, scenario] of Object.entries<Scenario>(scenarios))
    keep(`${title}.json`, layOut(await record(runtime, scenario)));

  for (const path of filesIn(join(work, "generated")))
    if (!imported.includes(`generated/${basename(path)}`)) rmSync(path);
  for (const made of ["specs", "generated", "recorded"]) {
    rmSync(join(folder, made), { recursive: true, force: true });
    cpSync(join(work, made), join(folder, made), { recursive: true });
  }
} finally {
  rmSync(work, { recursive: true });
}

/** As one bundle, since this repository's tsconfig.json would lead `psc-lang` to today's sources. */
async function load() {
  const names = programsIn(work);
  const contents = [
    'export * as runtime from "psc-lang/runtime";',
    'export { scenarios } from "./programs/scenarios.js";',
    'export const loaded = import.meta.resolve("psc-lang/runtime");',
    ...names.map((program, index) => `import p${index} from "./programs/${program}.js";`),
    `export const programs = { ${names.map((program, index) => `"${program}": p${index}`).join()} };`,
  ].join("\n");
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: work },
    absWorkingDir: work,
    bundle: true,
    format: "esm",
    packages: "external",
    metafile: true,
    write: false,
  });
  // tsx leaves the imports of a file in node_modules alone.
  const bundle = join(work, "node_modules/programs.mjs");
  writeFileSync(bundle, outputFiles[0]!.contents);
  return { ...(await import(pathToFileURL(bundle).href)), imported: Object.keys(metafile.inputs) };
}

/** With keys, the ephemeral secrets are kept too, so that the test can read the recording and go on from it. */
async function record(runtime, scenario: Scenario): Promise<Recording> {
  if (!scenario.keyed) return runScenario(runtime, work, scenario);
  const random = mock.method(process.getBuiltinModule("node:crypto"), "randomBytes");
  const recording = await runScenario(runtime, work, scenario);
  const drawn = random.mock.calls.map(({ result }) => result as unknown as Buffer);
  mock.reset();
  const secretOf = async (agent: string) => {
    const { secretKey } = await runtime.loadKey(join(work, "keys", `${agent}.key`));
    return [agent, secretKey.replace("psc1-secret-", "")];
  };
  const secrets = {
    keys: Object.fromEntries(await Promise.all(Object.keys(scenario.agents).map(secretOf))),
    ephemeral: drawn.filter(({ length }) => length === 32).map((bytes) => bytes.toString("base64")),
  };
  return { ...recording, secrets };
}

/** JSON with one datagram on each line. */
function layOut({ datagrams, ...rest }: Recording) {
  const lines = datagrams.map((datagram) => `    ${JSON.stringify(datagram)}`).join(",\n");
  return `${JSON.stringify(rest, null, 2).slice(0, -2)},\n  "datagrams": [\n${lines}\n  ]\n}\n`;
}
