// In the build for pages, a source file `x.browser.ts` stands in for its sibling `x.ts`.
// tsconfig.browser.json resolves the same way, so types that the two share belong in a third file.
import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** @type {import("esbuild").Plugin} */
export const browserFiles = {
  name: "browser-files",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const standIn = resolve(resolveDir, path.replace(/\.js$/, ".browser.ts"));
      return existsSync(standIn) ? { path: standIn } : undefined;
    });
  },
};
