// A source file `x.browser.ts` stands in for its sibling `x.ts`.
// tsconfig.browser.json resolves the same way, so types that the two share belong in a third file.
import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** An esbuild plugin that takes the stand-in, if there is one, for each relative import that the filter matches. */
export const standIns = (filter) => ({
  name: "stand-ins",
  setup: (bundler) =>
    bundler.onResolve({ filter }, ({ path, resolveDir }) => {
      const standIn = resolve(resolveDir, path.replace(/\.[jt]s$/, ".browser.ts"));
      return existsSync(standIn) ? { path: standIn } : undefined;
    }),
});
