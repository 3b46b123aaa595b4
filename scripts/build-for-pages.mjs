// The build for the `browser` export condition, with every stand-in.
import { writeFileSync } from "node:fs";
import { posix } from "node:path";
import { build } from "esbuild";
import { standIns } from "./stand-ins.mjs";

/** One file for each source, since bundlers drop and split code by the file. */
export async function buildForPages(entryPoints, outdir) {
  const shared = { outdir, format: "esm", target: "es2023", logLevel: "warning" };
  const { metafile } = await build({
    ...shared,
    entryPoints: entryPoints.map((path) => `./${path}`),
    bundle: true,
    splitting: true,
    packages: "external",
    plugins: [standIns(/^\..*\.[jt]s$/)],
    metafile: true,
    write: false,
  });
  const outputOf = (source) => posix.relative("src", source).replace(/(\.browser)?\.ts$/, "");
  await build({
    ...shared,
    entryPoints: Object.keys(metafile.inputs).map((source) => ({ in: source, out: outputOf(source) })),
    define: { "globalThis.process": "undefined" },
    // It removes what that definition has made dead.
    minifySyntax: true,
  });
  // Some bundlers read `sideEffects` here, and Vite reads it in the package's own manifest.
  writeFileSync(`${outdir}/package.json`, JSON.stringify({ type: "module", sideEffects: false }));
}
