// An editor, as far as the built server can tell. The benchmark uses it too.
import { spawn } from "node:child_process";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { createMessageConnection } from "vscode-jsonrpc/node";

export interface Published {
  readonly uri: string;
  readonly version?: number;
  readonly diagnostics: {
    code: string;
    message: string;
    severity: number;
    range: { start: { line: number; character: number } };
  }[];
}

export async function startEditor(root: string, capabilities = {}, nodeFlags: readonly string[] = []) {
  const server = spawn(process.execPath, [...nodeFlags, resolve("dist/cli.js"), "lsp", "--stdio"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const connection = createMessageConnection(server.stdout, server.stdin);
  const history: Published[] = [];
  const waiting = new Set([(published: Published): void => void history.push(published)]);
  connection.onNotification("textDocument/publishDiagnostics", (published: Published) =>
    waiting.forEach((hear) => hear(published)),
  );
  connection.listen();
  await connection.sendRequest("initialize", { processId: null, rootUri: pathToFileURL(root).href, capabilities });
  await connection.sendNotification("initialized", {});
  const uriOf = (name: string): string => pathToFileURL(join(root, name)).href;
  const versions = new Map<string, number>();

  /** The next findings for the file's latest text that pass the test. */
  const findings = (name: string, test?: (list: Published["diagnostics"]) => boolean) =>
    new Promise<Published["diagnostics"]>((resolved) => {
      const hear = ({ uri, version, diagnostics }: Published): void => {
        if (uri !== uriOf(name) || version !== versions.get(name) || test?.(diagnostics) === false) return;
        waiting.delete(hear);
        resolved(diagnostics);
      };
      waiting.add(hear);
    });

  return {
    server,
    connection,
    uriOf,
    findings,
    /** All that the server has published. */
    published: history,
    /** Opens or changes the file, and gives its findings. */
    type: (name: string, text: string) => {
      const version = (versions.get(name) ?? 0) + 1;
      const textDocument = { uri: uriOf(name), version };
      versions.set(name, version);
      if (version > 1)
        void connection.sendNotification("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
      else
        void connection.sendNotification("textDocument/didOpen", {
          textDocument: { ...textDocument, languageId: "psc", text },
        });
      return findings(name);
    },
  };
}
