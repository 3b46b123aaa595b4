// One specification with notices, held against each thing that is promised of them.
import assert from "node:assert/strict";
import { analyse, type Compilation } from "../../../src/compiler/analyse.js";
import { compile } from "../../../src/compiler/compile.js";
import { isError } from "../../../src/diagnostics/diagnostic.js";
import type { Joint } from "../../../src/joint/model.js";
import type { File } from "../../../src/syntax/tree.js";
import { chartsOf } from "../../reference/chart.js";
import { sendersOf } from "../../reference/events.js";
import { explore, withDefaults } from "../../reference/explore.js";
import { castsOf } from "../../reference/judge.js";
import { sorted } from "../../reference/notation.js";
import type { Completion } from "../../reference/notices.js";
import { parsed } from "../../reference/parsed.js";
import { Dice } from "../../reference/random/dice.js";
import { interruptsAround } from "../../reference/regions.js";
import { admits } from "../../reference/run-faults.js";
import { specOf } from "../../soak/library.js";
import { soak, type Totals } from "../../soak/soak.js";
import { completionOf } from "../completion.js";
import { run, sizesOver } from "../run.js";
import { search, type Search } from "../search.js";
import { outlineOf } from "./outline.js";
import { newNames, renamed, reordered } from "./rewrite.js";
import { assertSameRuns } from "./same-runs.js";
import { assertAnonymous, assertListed, machinesOf } from "./shown.js";
import { checkerRefuses, savingsOf } from "./spare.js";
import { asWritten } from "./specs.js";

export interface Effort {
  /** The most configurations of one cast that the reference lists, where there are calls or groups. */
  readonly states: number;
  /** How many removals are tried, and how many mergers. */
  readonly savings: number;
  /** For each simulation, how far the groups are above their least sizes. */
  readonly extras: readonly number[];
  /** One specification in so many is also run in ten conversations with the soak's faults. */
  readonly soakEvery: number;
}

const MENDED = new Set(["blind", "race", "hidden-choice", "left-waiting", "ambiguous-call"]);
const ALL_STATES = 20_000;

const errorsOf = ({ diagnostics }: Compilation) => diagnostics.filter(isError).map(({ code }) => code);

export class Trial {
  readonly file: File;
  readonly shape: "neither calls nor groups" | "calls" | "groups" | "calls and groups";
  readonly written: Compilation;
  readonly completed: Compilation;
  /** Whether the completed protocols have any notice. */
  readonly hasNotices: boolean;
  /** Every protocol asks for notices, and has only errors that they may mend. */
  readonly isMendable: boolean;
  private readonly joint: Joint;
  private readonly completion: Completion;
  private readonly isExact: boolean;
  private found: Search | undefined;

  /** `note` counts what has been tried, so that a promise cannot hold for want of cases. */
  constructor(
    readonly seed: number,
    readonly text: string,
    private readonly effort: Effort,
    private readonly note: (what: string, times?: number) => void,
  ) {
    this.file = parsed(text);
    const [calls, groups] = [/\bcall /.test(text), /\[\d+\.\.\]|\beach |\blate /.test(text)];
    this.shape = calls ? (groups ? "calls and groups" : "calls") : groups ? "groups" : "neither calls nor groups";
    this.isExact = !calls && !groups;
    this.written = analyse({ path: "spec.psc", text: asWritten(text) });
    this.completed = analyse({ path: "spec.psc", text });
    assert(this.completed.analysis, this.completed.diagnostics.find(isError)?.message);
    this.joint = this.completed.analysis.joint;
    this.completion = completionOf(this.joint);
    this.hasNotices = this.completion.some(({ ways }) => Object.keys(ways).length > 0);
    const asks = this.file.protocols.every(({ kind, notices }) => notices || kind === "subprotocol");
    this.isMendable = asks && !this.written.ok && errorsOf(this.written).every((code) => MENDED.has(code));
  }

  /** Each throws if its promise is broken. */
  promises(totals: Totals): Record<string, () => void | Promise<void>> {
    const always = {
      sound: () => this.isSound(),
      "same runs": () => this.hasSameRuns(),
      wall: () => this.keepsWalls(),
      complete: () => this.isComplete(),
      "others stand": () => this.leavesOtherFindings(),
      "none needed": () => this.addsNothingNeedless(),
    };
    if (!this.completed.ok || !this.hasNotices) return always;
    return {
      ...always,
      anonymous: () => this.note("labels with notices", assertAnonymous(this.completed, this.completion)),
      "none spare": () => this.hasNoneSpare(),
      stable: () => this.isStable(),
      listed: () => this.isListed(),
      simulated: () => this.simulates(),
      soaked: () => this.survivesSoak(totals),
    };
  }

  /** Whether some sender is left out by an `among` around the state in which it sends. */
  get hasSenderOutside(): boolean {
    const charts = chartsOf(this.file);
    const bounds = withDefaults({ states: this.states });
    const frames = [...charts.values()].flatMap((chart) =>
      explore(charts, chart, castsOf(chart.protocol, 1).at(-1)!, bounds).nodes.map(({ frame }) => frame),
    );
    return frames.some(({ place: own, names }) =>
      [own, ...interruptsAround(own)].some((place) =>
        ("steps" in place ? place.steps : []).some(({ event }) =>
          sendersOf(event, names).some((one) => !admits(place.path, names, one)),
        ),
      ),
    );
  }

  private get states(): number {
    return this.isExact ? ALL_STATES : this.effort.states;
  }

  /** What the reference makes of the completed protocols. */
  private get verdict(): Search {
    return (this.found ??= search(this.file, this.states, this.completion));
  }

  private isSound(): void {
    if (!this.completed.ok && !this.isExact) return;
    const { faults, extra, exhaustive } = this.verdict;
    if (this.isExact) assert(exhaustive, "the reference's search was cut short");
    if (!this.completed.ok) return assert.notEqual(faults.length, 0, "it is refused, and the reference finds no fault");
    const isRefuted = (code: string) => code === "property-failed" && !compile(this.completed.source).ok;
    assert(faults.every(isRefuted), `it passes, and the reference finds ${faults.join(", ")}`);
    if (!this.hasNotices) return;
    this.note(
      `pass with notices; the reference searched ${extra === undefined ? "no size in full" : "all runs of some size"}`,
    );
    this.note("pass with notices and an endless state", Number(this.text.includes("endless ")));
    this.note("pass with several variants of a protocol", Number(this.completion.length > this.file.protocols.length));
    const ways = this.completion.flatMap((variant) => Object.values(variant.ways));
    this.note("pass with a notice of its own", Number(ways.some(({ following }) => following.length > 0)));
  }

  private hasSameRuns(): void {
    for (const protocol of this.joint.protocols)
      assertSameRuns(protocol, chartsOf(this.file).get(protocol.declaration.name.text)!);
    this.note("same runs, with notices and timers", Number(this.hasNotices && this.text.includes("after ")));
  }

  /** Also where notices cannot mend all, and the search leaves some behind. */
  private keepsWalls(): void {
    if (!this.hasNotices || !this.text.includes(" among ") || errorsOf(this.written).includes("outsider")) return;
    assert(!this.verdict.codes.has("outsider"), "a notice crosses an among");
    this.note("notices beside an among");
  }

  private isComplete(): void {
    if (!this.isExact || !this.isMendable) return;
    const errors = sorted(errorsOf(this.completed));
    if (!this.hasSenderOutside) return assert.equal(errors.join(), "", `notices leave ${errors.join(", ")}`);
    assert(errors.includes("blind"), "a sender that an among leaves out is not blind");
    this.note("stay blind behind an among");
  }

  private leavesOtherFindings(): void {
    // Forced loops are sought only in a file with no error.
    const othersOf = ({ diagnostics }: Compilation) =>
      diagnostics.flatMap(({ code, span }) =>
        MENDED.has(code) || code === "forced-loop" ? [] : `${code} at ${span.start}`,
      );
    const [before, after] = [othersOf(this.written), othersOf(this.completed)];
    // Who can be told of a bound name is known only once all agents can follow the run.
    const codes = ["unknown-recipient", ...this.written.diagnostics.map(({ code }) => code)];
    const stand = before.every((one) => after.includes(one));
    const hasNoNewKind = after.every((one) => codes.some((code) => one.startsWith(`${code} `)));
    assert(stand && hasNoNewKind, `[${before.join()}] became [${after.join()}]`);
    this.note(
      "keep an error that notices do not mend",
      Number(errorsOf(this.written).some((code) => !MENDED.has(code))),
    );
  }

  private addsNothingNeedless(): void {
    if (!this.written.ok) return;
    assert(this.completed.ok && !this.hasNotices, "it passes as written, and gets notices or errors");
    const textsOf = (compilation: Compilation) => sorted(machinesOf(compilation).map((one) => JSON.stringify(one)));
    assert.deepEqual(textsOf(this.completed), textsOf(this.written), "it gets other machines or another fingerprint");
    this.note("pass as written, and keep their machines");
  }

  private hasNoneSpare(): void {
    const { file, joint, isExact } = this;
    const savings = new Dice(this.seed).shuffled(savingsOf(joint));
    const some = (kind: string) => savings.filter((one) => one.kind === kind).slice(0, this.effort.savings);
    for (const saving of [...some("removal"), ...some("merger")]) {
      const isNeeded = isExact
        ? search(file, ALL_STATES, completionOf(joint, saving.notices)).faults.length > 0
        : checkerRefuses(joint, saving);
      assert(isNeeded, saving.text);
      this.note(`${saving.kind}s refused by the ${isExact ? "reference" : "checker"}`);
    }
  }

  private isStable(): void {
    const dice = new Dice(this.seed);
    const text = renamed(reordered(this.file, dice), newNames(this.file, "states", dice));
    const finals = newNames(this.file, "finals", dice);
    const outlines = ({ analysis }: Compilation, names?: ReadonlyMap<string, string>) =>
      new Map(
        analysis!.joint.own.flatMap((one) =>
          one.startable ? [[one.name, outlineOf(one, (name) => names?.get(name) ?? name)]] : [],
        ),
      );
    const fingerprints = (compilation: Compilation) =>
      sorted(
        machinesOf(compilation).flatMap(({ protocol }) =>
          protocol.fingerprint ? `${protocol.name} ${protocol.fingerprint}` : [],
        ),
      );

    const moved = analyse({ path: "moved.psc", text });
    assert(moved.ok, `in another order it is refused\n${text}`);
    assert.deepEqual(outlines(moved), outlines(this.completed), `in another order it gets other notices\n${text}`);
    assert.deepEqual(
      fingerprints(moved),
      fingerprints(this.completed),
      `in another order it has another fingerprint\n${text}`,
    );
    const ended = analyse({ path: "ended.psc", text: renamed(text, finals) });
    assert.deepEqual(
      outlines(ended),
      outlines(this.completed, finals),
      `with other finals it gets other notices\n${ended.source.text}`,
    );
    this.note("reordered and renamed");
  }

  private isListed(): void {
    const listed = assertListed(this.completed, this.file, this.completion);
    if (this.file.protocols.some(({ name }) => name.text === "O")) return;
    const steps = [...chartsOf(this.file).values()].flatMap(({ places }) =>
      places.flatMap((place) => ("steps" in place ? place.steps : [])),
    );
    this.note("notices listed", listed);
    this.note("written events beside those", new Set(steps.map(({ event }) => event)).size);
  }

  private async simulates(): Promise<void> {
    for (const extra of this.effort.extras) {
      const options = { seed: this.seed + extra, sizes: sizesOver(this.file, extra), maxEvents: 40 };
      const { events, notices } = await run(this.completed, this.file, options);
      this.note("events simulated", events);
      this.note("notices counted in those", notices);
    }
  }

  private async survivesSoak(totals: Totals): Promise<void> {
    if (this.seed % this.effort.soakEvery !== 0 || this.file.protocols[0]!.finals.length === 0) return;
    const problems = await soak(this.seed, totals, undefined, specOf(this.completed));
    assert.equal(problems.length, 0, problems.join("\n"));
  }
}
