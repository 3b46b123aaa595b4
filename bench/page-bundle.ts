// Bundles the smallest real page from the built package: an agent on a WebSocket, one generated role, and a handle.
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

export const PAGE = `
  import { createAgent, outside } from "psc-lang/runtime";
  import { websocket } from "psc-lang/websocket";
  import { PurchaseBuyer } from "./generated/purchase.ts";
  const agent = await createAgent({ name: "ada", transport: websocket({ url: "/psc" }) });
  const role = PurchaseBuyer({ Start: outside, Quoted: outside, Advised: outside });
  const handle = await agent.begin(role, { roles: { Seller: "shop", Advisor: "friend" } });
  handle.subscribe(() => console.log(handle.snapshot()));
  await handle.send.request({ item: "kettle" });`;

export interface Download {
  readonly files: number;
  readonly minified: number;
  readonly gzipped: number;
  /** The minified bytes that each source has in it. */
  readonly sources: ReadonlyMap<string, number>;
}

/** What a page without keys loads, and what more one with keys does. Run it in the package's folder. */
export async function bundlePage(splitting: boolean): Promise<{ plain: Download; keys: Download }> {
  const { metafile, outputFiles } = await build({
    stdin: { contents: PAGE, resolveDir: "." },
    // With the checkout's tsconfig.json it would bundle the sources, and not take the `browser` condition.
    tsconfigRaw: {},
    bundle: true,
    minify: true,
    splitting,
    format: "esm",
    platform: "browser",
    outdir: "page",
    metafile: true,
    write: false,
  });
  const outputs = Object.entries(metafile.outputs);
  const loadedBy = (entry: RegExp): Set<string> => {
    const paths = new Set(outputs.filter(([, { entryPoint = "" }]) => entry.test(entryPoint)).map(([path]) => path));
    for (const path of paths)
      for (const next of metafile.outputs[path]?.imports ?? [])
        if (next.kind === "import-statement") paths.add(next.path);
    return paths;
  };
  const download = (paths: readonly string[]): Download => {
    const files = outputFiles.filter((file) => paths.some((path) => file.path.replaceAll("\\", "/").endsWith(path)));
    const inputs = paths.flatMap((path) => Object.entries(metafile.outputs[path]?.inputs ?? {}));
    return {
      files: files.length,
      minified: files.reduce((sum, { contents }) => sum + contents.length, 0),
      gzipped: files.reduce((sum, { contents }) => sum + gzipSync(contents, { level: 9 }).length, 0),
      sources: new Map(inputs.map(([source, { bytesInOutput }]) => [source, bytesInOutput])),
    };
  };
  const plain = loadedBy(/stdin/);
  return {
    plain: download([...plain]),
    keys: download([...loadedBy(/\/security\//)].filter((path) => !plain.has(path))),
  };
}
