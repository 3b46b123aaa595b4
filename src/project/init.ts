// Starts a project from templates/init, and overwrites nothing.
import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { fill } from "../codegen/templates.js";
import { UsageError } from "../compiler/usage-error.js";
import { reason } from "./failure.js";
import { generateFiles } from "./generate-files.js";
import { withoutLinks } from "./paths.js";
import { writeAll, type Change } from "./write.js";

const OWN_FILES = ["psc.yaml", "specs/greeting.psc", "src/main.mts"];
const TOOLS = { "@types/node": "^20.19.0", tsx: "^4.20.0", typescript: "~6.0.0" };

type Table = Record<string, string> | undefined;
type Manifest = { scripts?: Table; dependencies?: Table; devDependencies?: Table };

/** Gives the files that it wrote, relative to the folder. */
export async function initProject(folder: string): Promise<string[]> {
  const at = (name: string): string => resolve(folder, name);
  const taken = OWN_FILES.find((name) => existsSync(at(name)));
  if (taken) throw new UsageError(`${join(folder, taken)} exists already. Nothing was changed.`);
  const names = [...OWN_FILES, ...(existsSync(at("tsconfig.json")) ? [] : ["tsconfig.json"])];
  const changes: Change[] = names.map((name) => ({ path: at(name), text: fill(`init/${name}.txt`, {}) }));
  changes.push({ path: at("package.json"), text: manifestFor(at("package.json"), basename(at("."))) });
  const ignored = gitignoreFor(at(".gitignore"));
  if (ignored) changes.push({ path: withoutLinks(at(".gitignore")), text: ignored });
  writeAll(changes);
  const { outputs } = await generateFiles(["specs/greeting.psc"], { cwd: folder });
  return [...names, "package.json", ...(ignored ? [".gitignore"] : []), ...outputs.map(({ file }) => file)];
}

/** Undefined if keys are ignored already. The file is kept as bytes, since git asks for no encoding. */
function gitignoreFor(path: string): string | Buffer | undefined {
  if (!existsSync(path)) return fill("init/gitignore.txt", {});
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${reason(error)}. Nothing was changed.`);
  }
  const text = bytes.toString();
  if (/^\*\.key *$/m.test(text)) return undefined;
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  return Buffer.concat([bytes, Buffer.from(`${/[^\n]$/.test(text) ? end : ""}*.key${end}`)]);
}

/** Adds only what is missing. */
function manifestFor(path: string, folderName: string): string {
  const name =
    folderName
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .replace(/^-|-$/g, "") || "agents";
  let text = JSON.stringify({ name, private: true, type: "module" });
  let manifest: Manifest;
  try {
    if (existsSync(path)) text = readFileSync(path, "utf8").replace(/^\ufeff/, "");
    manifest = { ...(JSON.parse(text) as Manifest) };
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${reason(error)}. Nothing was changed.`);
  }
  const installed = { ...manifest.dependencies, ...manifest.devDependencies };
  const missing = (wanted: Record<string, string>): Table =>
    Object.fromEntries(Object.entries(wanted).filter(([key]) => !(key in installed)));
  // The package is on no registry, so a new project depends on the copy that is running.
  const self = `file:${fileURLToPath(new URL("../..", import.meta.url))}`;
  manifest.scripts = { start: "psc generate && tsx src/main.mts", ...manifest.scripts };
  manifest.dependencies = { ...manifest.dependencies, ...missing({ "psc-lang": self }) };
  manifest.devDependencies = { ...manifest.devDependencies, ...missing(TOOLS) };
  return `${JSON.stringify(manifest, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
}
