// Keeps the findings of the open documents current.
import { dirname, isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Connection, InlayHint } from "vscode-languageserver";
import { advise } from "../compiler/advice.js";
import { analyse, KEYSTROKE_NOTICE_WORK, type Compilation, type CompileOptions } from "../compiler/analyse.js";
import { compile } from "../compiler/compile.js";
import { inspect, type Inspection } from "../compiler/inspect.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { parseOnce } from "../joint/imports.js";
import { findConfig } from "../project/config.js";
import { reason } from "../project/failure.js";
import type { Files } from "./files.js";
import { toEditor } from "./findings.js";
import { noticeHints } from "./hints.js";

/** Properties, the trial of repairs and a long search for notices wait for a pause in the typing. */
const PAUSE = 400;
const PROPERTY_SECONDS = 2;

function analyseQuickly(source: Source, options?: CompileOptions): Compilation {
  return analyse(source, options, { noticeWork: KEYSTROKE_NOTICE_WORK });
}

export class Checker {
  private readonly latest = new Map<string, Compilation>();
  /** By path, the last that got as far as the checks, with its notices. */
  private readonly analysed = new Map<string, Compilation>();
  private readonly options = new Map<string, CompileOptions>();
  private readonly due = new Set<string>();
  private readonly unverified = new Set<string>();
  private soon: NodeJS.Immediate | undefined;
  private later: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly files: Files,
    private readonly versionOf: (uri: string) => number | undefined,
    private readonly hintsChanged: () => void,
  ) {}

  /** Edits that come together are checked once. With no URI, anything on disk may have changed. */
  changed(uri?: string): void {
    if (uri !== undefined) this.due.add(uri);
    for (const [other, source] of this.files.open)
      if (uri === undefined || parseOnce(source).file.imports.length > 0) this.due.add(other);
    this.soon ??= setImmediate(() => this.flush());
    clearTimeout(this.later);
    this.later = setTimeout(() => this.verifyNext(), PAUSE);
  }

  closed(uri: string): void {
    this.analysed.delete(this.latest.get(uri)?.source.path ?? "");
    this.latest.delete(uri);
    this.options.delete(uri);
    void this.connection.sendDiagnostics({ uri, diagnostics: [] });
    this.changed();
  }

  /** Reads the psc.yaml of each open document again. */
  async configure(): Promise<void> {
    const complaints = new Set<string>();
    for (const [uri, { path }] of this.files.open) {
      const config = await (isAbsolute(path) ? findConfig(dirname(path)) : undefined)?.catch(
        (error: unknown) => void complaints.add(reason(error)),
      );
      this.options.set(uri, { bounds: config?.bounds, warnings: config?.warnings });
    }
    for (const message of complaints) void this.connection.sendNotification("window/showMessage", { type: 1, message });
    this.changed();
  }

  current(uri: string): Compilation | undefined {
    this.flush();
    return this.latest.get(uri);
  }

  /** The findings that `wanted` picks, with their repairs tried if that is still to be done. */
  advised(uri: string, wanted: (diagnostic: Diagnostic) => boolean): Diagnostic[] {
    const compilation = this.current(uri);
    const found = compilation?.diagnostics.filter(wanted) ?? [];
    const options = { ...this.options.get(uri), load: this.files.load, timeout: PROPERTY_SECONDS };
    return compilation ? advise(compilation, options, found) : [];
  }

  inspectionOf(source: Source): Inspection {
    this.flush();
    const isOpen = [...this.files.open.values()].includes(source);
    const compilation = (isOpen && this.analysed.get(source.path)) || analyseQuickly(source, { load: this.files.load });
    // Who may send depends on the notices.
    return compilation.postponed ? { protocols: [] } : inspect(compilation);
  }

  hints(uri: string): InlayHint[] {
    this.flush();
    const source = this.files.open.get(uri);
    return source ? this.hintsIn(source) : [];
  }

  private hintsIn(source: Source): InlayHint[] {
    return noticeHints(this.analysed.get(source.path)?.analysis?.joint, source);
  }

  private flush(): void {
    clearImmediate(this.soon);
    this.soon = undefined;
    for (const uri of this.due) {
      this.due.delete(uri);
      this.check(uri, analyseQuickly);
      const { analysis, postponed, diagnostics = [] } = this.latest.get(uri) ?? {};
      const hasProperties = analysis?.joint.own.some(({ declaration }) => declaration.properties.length > 0);
      if (postponed || hasProperties || diagnostics.some(({ repairs }) => repairs?.length)) this.unverified.add(uri);
    }
  }

  private verifyNext(): void {
    const [uri] = this.unverified;
    if (uri === undefined) return;
    this.unverified.delete(uri);
    this.check(uri, (source, options) => {
      const compilation = compile(source, { ...options, timeout: PROPERTY_SECONDS });
      const isUndecided = (one: Diagnostic): boolean => one.code === "limit" && one.message.includes("time limit");
      return { ...compilation, diagnostics: compilation.diagnostics.filter((one) => !isUndecided(one)) };
    });
    this.later = setTimeout(() => this.verifyNext());
  }

  private check(uri: string, run: typeof compile): void {
    const { load, open } = this.files;
    const source = open.get(uri);
    if (!source) return;
    try {
      const compilation = run(source, { ...this.options.get(uri), load });
      this.latest.set(uri, compilation);
      const hints = this.hintsIn(source);
      if (compilation.analysis && !compilation.postponed) this.analysed.set(source.path, compilation);
      if (!isDeepStrictEqual(hints, this.hintsIn(source))) this.hintsChanged();
      const importOf = (file: Source) =>
        parseOnce(source).file.imports.find(({ path }) => load(path.text, source) === file)?.path.span;
      const diagnostics = compilation.diagnostics.map((one) => toEditor(one, source, importOf));
      void this.connection.sendDiagnostics({ uri, version: this.versionOf(uri), diagnostics });
    } catch (error) {
      this.connection.console.error(`internal error while checking ${source.path}: ${reason(error)}`);
    }
  }
}
