// The build for the `browser` export condition, in which a source file `x.browser.ts` stands in for its sibling `x.ts`.
// tsconfig.browser.json resolves the same way, so types that the two share belong in a third file.
import { existsSync, writeFileSync } from "node:fs";
import { posix, resolve } from "node:path";
import { build } from "esbuild";

const standIns = (bundler) =>
  bundler.onResolve({ filter: /^\..*\.[jt]s$/ }, ({ path, resolveDir }) => {
    const standIn = resolve(resolveDir, path.replace(/\.[jt]s$/, ".browser.ts"));
    return existsSync(standIn) ? { path: standIn } : undefined;
  });

/** One file for each source, since bundlers drop and split code by the file. */
export async function buildForPages(entryPoints, outdir) {
  const shared = { outdir, format: "esm", target: "es2023", logLevel: "warning" };
  const { metafile } = await build({
    ...shared,
    entryPoints: entryPoints.map((path) => `./${path}`),
    bundle: true,
    splitting: true,
    packages: "external",
    plugins: [{ name: "stand-ins", setup: standIns }],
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
  writeFileSync(`${outdir}/package.json`, JSON.stringify({ type: "module", sideEffects: false }));
}
