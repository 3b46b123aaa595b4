// Starts the language server of the psc-lang that the workspace has installed.
const path = require("node:path");
const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = async ({ subscriptions }) => {
  const paths = (workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  let home;
  try {
    home = path.dirname(require.resolve("psc-lang/package.json", { paths }));
  } catch {
    return void window.showWarningMessage("Install psc-lang in this workspace to have .psc files checked.");
  }
  const server = { command: "node", args: [path.join(home, "dist/cli.js"), "lsp"] };
  // Other schemes, such as `git:`, show old versions, whose imports cannot be found.
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "psc", scheme }));
  const client = new LanguageClient("psc", "PSC", server, { documentSelector });
  subscriptions.push(client);
  await client.start();
};
