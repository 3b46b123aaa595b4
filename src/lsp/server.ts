// The language server: routes each request to the part that answers it.
import {
  createConnection,
  LSPErrorCodes,
  ResponseError,
  TextDocuments,
  TextDocumentSyncKind,
} from "vscode-languageserver/node";
import type { ServerCapabilities, TextDocumentPositionParams } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import manifest from "../../package.json" with { type: "json" };
import { format } from "../compiler/format.js";
import { UsageError } from "../compiler/usage-error.js";
import { parseOnce } from "../joint/imports.js";
import { Checker } from "./checker.js";
import { completions } from "./completion.js";
import { Files, pathOf } from "./files.js";
import { hoverText } from "./hover.js";
import { outline } from "./outline.js";
import { locationOf, offsetOf, rangeOf } from "./positions.js";
import { referencesTo, rename } from "./rename.js";
import { Runner, type WorkerCommand } from "./runner.js";
import { Symbols } from "./symbols.js";

const capabilities: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  hoverProvider: true,
  inlayHintProvider: true,
  completionProvider: { triggerCharacters: ["."] },
  definitionProvider: true,
  referencesProvider: true,
  renameProvider: { prepareProvider: true },
  documentSymbolProvider: true,
  documentFormattingProvider: true,
  codeActionProvider: { codeActionKinds: ["quickfix"] },
};

/** Serves on standard input and output. The library ends the process when the editor says so, or goes. */
export function serve(worker: WorkerCommand): void {
  const connection = createConnection(process.stdin, process.stdout);
  const documents = new TextDocuments(TextDocument);
  const files = new Files();
  const symbols = new Symbols(files.load);
  let refreshesHints = false;
  const checker = new Checker(
    connection,
    files,
    new Runner(worker),
    (uri) => documents.get(uri)?.version,
    () => {
      if (refreshesHints) connection.languages.inlayHint.refresh().catch(() => {});
    },
  );
  let folders: string[] = [];

  connection.onInitialize(({ workspaceFolders, rootUri, capabilities: client }) => {
    folders = (workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : [])).map(pathOf);
    refreshesHints = client.workspace?.inlayHint?.refreshSupport === true;
    const watchers = [{ globPattern: "**/*.psc" }, { globPattern: "**/psc.yaml" }];
    const registrations = [{ id: "files", method: "workspace/didChangeWatchedFiles", registerOptions: { watchers } }];
    if (client.workspace?.didChangeWatchedFiles?.dynamicRegistration)
      connection.onInitialized(
        () => void connection.sendRequest("client/registerCapability", { registrations }).catch(() => {}),
      );
    return { capabilities, serverInfo: { name: "psc", version: manifest.version } };
  });
  documents.onDidChangeContent(({ document }) => {
    const isNew = !files.open.has(document.uri);
    files.set(document.uri, document.getText());
    if (isNew) void checker.configure();
    else checker.changed(document.uri);
  });
  documents.onDidSave(() => void checker.configure());
  documents.onDidClose(({ document: { uri } }) => (files.close(uri), checker.closed(uri)));
  connection.onDidChangeWatchedFiles(() => void checker.configure());

  const sourceOf = ({ textDocument: { uri } }: { textDocument: { uri: string } }) =>
    files.open.get(uri) ?? { path: pathOf(uri), text: "" };
  const offsetIn = (params: TextDocumentPositionParams): number => offsetOf(sourceOf(params), params.position);
  const referenceAt = (params: TextDocumentPositionParams) => symbols.at(sourceOf(params), offsetIn(params));

  connection.onHover((params) => {
    const { word, targets: [target] = [] } = referenceAt(params) ?? {};
    if (!word || !target) return null;
    const value = hoverText(target, checker.inspectionOf(target.word.span.source));
    return { contents: { kind: "markdown", value }, range: rangeOf(word.span) };
  });
  connection.languages.inlayHint.on(({ textDocument: { uri }, range: { start, end } }) =>
    checker.hints(uri).filter(({ position: { line } }) => start.line <= line && line <= end.line),
  );
  connection.onCompletion((params) => completions(sourceOf(params), offsetIn(params), symbols));
  connection.onDefinition((params) => {
    const [source, offset] = [sourceOf(params), offsetIn(params)];
    const path = parseOnce(source).file.imports.find(
      ({ path: { span } }) => span.start <= offset && offset <= span.end,
    )?.path;
    const file = path && files.load(path.text, source);
    if (file && "text" in file) return [locationOf({ source: file, start: 0, end: 0 })];
    return referenceAt(params)?.targets.map(({ word }) => locationOf(word.span)) ?? null;
  });
  connection.onReferences(async (params) => {
    const sources = await files.all(folders);
    const [target] = referenceAt(params)?.targets ?? [];
    const words = target ? referencesTo(target, sources, symbols).map(({ word }) => word) : [];
    return words
      .filter((word) => params.context.includeDeclaration || word !== target?.word)
      .map(({ span }) => locationOf(span));
  });
  connection.onPrepareRename((params) => {
    const reference = referenceAt(params);
    return reference?.targets[0] ? rangeOf(reference.word.span) : null;
  });
  connection.onRenameRequest(async (params) => {
    const sources = await files.all(folders);
    const [target] = referenceAt(params)?.targets ?? [];
    try {
      return target ? rename(target, params.newName, sources, symbols, files.load) : null;
    } catch (error) {
      throw error instanceof UsageError ? new ResponseError(LSPErrorCodes.RequestFailed, error.message) : error;
    }
  });
  connection.onDocumentSymbol((params) => outline(parseOnce(sourceOf(params)).file));
  connection.onDocumentFormatting((params) => {
    const source = sourceOf(params);
    const { text } = format(source);
    return text === source.text
      ? []
      : [{ range: rangeOf({ source, start: 0, end: source.text.length }), newText: text }];
  });
  connection.onCodeAction(({ textDocument: { uri }, range }) => checker.fixes(uri, range));

  documents.listen(connection);
  connection.listen();
}
