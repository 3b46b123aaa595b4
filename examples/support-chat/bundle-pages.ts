// Bundles the pages. Their tsconfig has no `paths`, so psc-lang is the built package, as it is in your own project.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export async function bundlePages(outdir: string): Promise<void> {
  await build({
    absWorkingDir: fileURLToPath(new URL("page", import.meta.url)),
    entryPoints: ["visitor.tsx", "visitor.html", "staff.tsx", "staff.html", "style.css", "icon.svg"],
    loader: { ".html": "copy", ".svg": "copy" },
    tsconfig: "tsconfig.json",
    bundle: true,
    minify: true,
    // The code for keys then has a file of its own, which these pages never load.
    splitting: true,
    format: "esm",
    outdir,
  });
}
