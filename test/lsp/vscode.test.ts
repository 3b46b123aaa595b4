import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { runInNewContext } from "node:vm";
import { expect, test, vi } from "vitest";

test("the VS Code client checks files and unsaved documents only", async () => {
  const LanguageClient = vi.fn(
    class {
      start = vi.fn();
    },
  );
  const modules = { vscode: { workspace: {} }, "vscode-languageclient/node": { LanguageClient } };
  const load = (name) => modules[name] ?? createRequire(import.meta.url)(name);
  const exports = { activate: vi.fn() };
  const require = Object.assign(load, { resolve: (name) => name });
  runInNewContext(readFileSync("editors/vscode/extension.cjs", "utf8"), { require, exports });
  await exports.activate({ subscriptions: [] });
  expect(LanguageClient.mock.calls[0]!.at(-1)).toEqual({
    documentSelector: [
      { language: "psc", scheme: "file" },
      { language: "psc", scheme: "untitled" },
    ],
  });
});
