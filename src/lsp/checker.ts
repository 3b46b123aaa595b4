// Keeps the findings of the open documents current: a quick step after each edit, and a slow one in the worker.
import { dirname, isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CodeAction, Connection, InlayHint, Range } from "vscode-languageserver";
import { analyse, KEYSTROKE_NOTICE_WORK, type Compilation } from "../compiler/analyse.js";
import { inspect, type Inspection } from "../compiler/inspect.js";
import type { Source } from "../diagnostics/source.js";
import { parseOnce } from "../joint/imports.js";
import { findConfig } from "../project/config.js";
import { reason } from "../project/failure.js";
import type { Files } from "./files.js";
import { sharesLine } from "./findings.js";
import { placeHints, type Hints } from "./hints.js";
import { resultsOf, type Finding, type Results } from "./results.js";
import type { Runner } from "./runner.js";
import type { Reply, Settings } from "./worker.js";

/** The slow step waits for a pause in the typing. */
const PAUSE = 400;

/** The check of one text of a document. */
interface Check {
  readonly uri: string;
  readonly source: Source;
  /** The texts that it read, its settings and its quick findings. While they stay the same, so does the slow step. */
  readonly basis: unknown;
  findings: readonly Finding[];
  /** Requests that wait for the slow step to end, or to be abandoned. */
  readonly waiting: (() => void)[];
}

export class Checker {
  /** By URI, like the next two. */
  private readonly latest = new Map<string, Check>();
  /** From the last text that got as far as the checks, with its notices. */
  private readonly analysed = new Map<string, { readonly hints: Hints; readonly inspection: () => Inspection }>();
  private readonly settings = new Map<string, Settings>();
  private readonly due = new Set<string>();
  /** Those whose slow step has not ended. */
  private readonly unfinished = new Set<Check>();
  private running: Check | undefined;
  private soon: NodeJS.Immediate | undefined;
  private pause: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly files: Files,
    private readonly runner: Runner,
    private readonly versionOf: (uri: string) => number | undefined,
    private readonly hintsChanged: () => void,
  ) {}

  /** Edits that come together are checked once. With no URI, anything on disk may have changed. */
  changed(uri?: string): void {
    if (uri !== undefined) this.forget(uri);
    for (const [other, source] of this.files.open)
      if (uri === undefined || uri === other || parseOnce(source).file.imports.length > 0) this.due.add(other);
    this.soon ??= setImmediate(() => this.flush());
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.flush();
      this.runNext();
    }, PAUSE);
  }

  closed(uri: string): void {
    this.forget(uri);
    this.analysed.delete(uri);
    this.settings.delete(uri);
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
      this.settings.set(uri, { bounds: config?.bounds, warnings: config?.warnings });
    }
    for (const message of complaints) void this.connection.sendNotification("window/showMessage", { type: 1, message });
    this.changed();
  }

  /** Waits for the slow step only if a finding on these lines has repairs to try. None if the text changes meanwhile. */
  async fixes(uri: string, range: Range): Promise<CodeAction[]> {
    this.flush();
    const check = this.latest.get(uri);
    if (!check) return [];
    const wanted = () => check.findings.filter(({ diagnostic }) => sharesLine(diagnostic.range, range));
    if (this.unfinished.has(check) && wanted().some(({ untried }) => untried))
      await new Promise<void>((resolve) => {
        check.waiting.push(resolve);
        this.run(check);
      });
    return this.latest.get(uri) === check ? wanted().flatMap(({ fix }) => fix ?? []) : [];
  }

  inspectionOf(source: Source): Inspection | undefined {
    this.flush();
    const check = [...this.latest.values()].find((one) => one.source === source);
    if (check) return this.analysed.get(check.uri)?.inspection();
    const compilation = this.analyse(source);
    // Who may send depends on the notices.
    return compilation.postponed ? undefined : inspect(compilation);
  }

  hints(uri: string): InlayHint[] {
    this.flush();
    const source = this.files.open.get(uri);
    return source ? placeHints(this.analysed.get(uri)?.hints, source) : [];
  }

  private analyse(source: Source, settings?: Settings): Compilation {
    return analyse(source, { ...settings, load: this.files.load }, { noticeWork: KEYSTROKE_NOTICE_WORK });
  }

  private flush(): void {
    clearImmediate(this.soon);
    this.soon = undefined;
    for (const uri of this.due) {
      this.due.delete(uri);
      const source = this.files.open.get(uri);
      if (!source) continue;
      try {
        this.checkQuickly(uri, source);
      } catch (error) {
        this.forget(uri);
        this.log(source, reason(error));
      }
    }
  }

  private checkQuickly(uri: string, source: Source): void {
    const settings = this.settings.get(uri);
    const compilation = this.analyse(source, settings);
    const results = resultsOf(compilation, this.files.load);
    const basis = [compilation.sources, settings, results.findings];
    // A save, or an edit to a file that it does not import, must not begin a long search again.
    if (isDeepStrictEqual(basis, this.latest.get(uri)?.basis)) return;
    this.forget(uri);
    const check: Check = { uri, source, basis, findings: [], waiting: [] };
    this.latest.set(uri, check);
    if (needsSlowStep(compilation)) this.unfinished.add(check);
    this.publish(check, results, () => inspect(compilation));
  }

  private runNext(): void {
    if (this.running) return;
    const checks = [...this.unfinished];
    const next = checks.find(({ waiting }) => waiting.length > 0) ?? (this.pause ? undefined : checks[0]);
    if (next) this.run(next);
  }

  /** Takes the worker from any other check, which stays unfinished and so begins again later. */
  private run(check: Check): void {
    if (this.running === check) return;
    this.running = check;
    const { uri } = check;
    this.runner.run({ uri, open: this.files.open, settings: this.settings.get(uri) }, (reply) =>
      this.receive(check, reply),
    );
  }

  private receive(check: Check, reply: Reply): void {
    // An import may have been edited a moment ago.
    this.flush();
    if (this.running === check) {
      if ("error" in reply) this.log(check.source, reply.error);
      else this.publish(check, reply, () => reply.inspection);
      this.finish(check);
    }
    this.runNext();
  }

  private forget(uri: string): void {
    const check = this.latest.get(uri);
    this.latest.delete(uri);
    if (check) this.finish(check);
  }

  private finish(check: Check): void {
    this.unfinished.delete(check);
    for (const resume of check.waiting.splice(0)) resume();
    if (this.running !== check) return;
    this.running = undefined;
    this.runner.abandon();
  }

  private publish(check: Check, { findings, hints }: Results, inspection: () => Inspection): void {
    const { uri, source } = check;
    check.findings = findings;
    if (hints) {
      const shown = placeHints(this.analysed.get(uri)?.hints, source);
      this.analysed.set(uri, { hints, inspection });
      if (!isDeepStrictEqual(shown, placeHints(hints, source))) this.hintsChanged();
    }
    const diagnostics = findings.map(({ diagnostic }) => diagnostic);
    void this.connection.sendDiagnostics({ uri, version: this.versionOf(uri), diagnostics });
  }

  private log({ path }: Source, error: string): void {
    this.connection.console.error(`internal error while checking ${path}: ${error}`);
  }
}

function needsSlowStep({ analysis, postponed, diagnostics }: Compilation): boolean {
  const hasProperties = analysis?.joint.own.some(({ declaration }) => declaration.properties.length > 0);
  return postponed || hasProperties || diagnostics.some(({ repairs }) => repairs?.length);
}
