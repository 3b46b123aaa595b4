// Bundles a script once, so that no process has to compile TypeScript as it starts.
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";

/** The SQLite driver has a binary, so it stays where it is installed. */
const driver: Plugin = {
  name: "driver",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^libsql$/ }, ({ path }) => ({
      path: pathToFileURL(createRequire(import.meta.url).resolve(path)).href,
      external: true,
    })),
};

/** Gives the path of the bundle. */
export async function bundle(script: URL, directory: string): Promise<string> {
  const [entryPoints, outfile] = [[fileURLToPath(script)], join(directory, "agents.mjs")];
  await build({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", plugins: [driver] });
  return outfile;
}
