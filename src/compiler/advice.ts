// Tries the repairs that rules propose. One is suggested only if it mends its finding, brings on no other error, and
// keeps every property.
import { isError, type Diagnostic } from "../diagnostics/diagnostic.js";
import { fixOf, shifted, type Repair } from "../diagnostics/repair.js";
import { printList } from "../joint/print.js";
import { verifyProperties } from "../verify/protocol/verify-properties.js";
import { analyse, type Compilation, type CompileOptions } from "./analyse.js";

/** Each trial checks the whole file again. These count work and not time, so that advice is the same on every machine. */
const MAX_TRIALS = 40;
const MAX_WORK = 8_000_000;
const WORK_PER_CHARACTER = 8;
const NOTICE_WORK_PER_VISIT = 30;
/** For the properties of all trials together. */
const MAX_STATES = 200_000;

const keeperRule =
  "But an event that enters or leaves a region must be sent by its keeper, or to the keeper alone: let the keeper pass it on, with `then`.";

/** The diagnostics, each with the first of its repairs that works. */
export function advise(
  compilation: Compilation,
  options: CompileOptions,
  diagnostics = compilation.diagnostics,
): Diagnostic[] {
  const trials = new Trials(options);
  return diagnostics.map((diagnostic) => {
    const { repairs = [], ...plain } = diagnostic;
    trials.broken.clear();
    trials.bypassing = false;
    const repair = repairs.find((one) => trials.works(compilation, diagnostic, one));
    if (!repair && trials.broken.size > 0) {
      const broken = printList([...trials.broken]);
      const help = `The usual repair leaves ${broken} false. Change the protocol in another way, or change the property.`;
      return { ...plain, help };
    }
    if (!repair && trials.bypassing && diagnostic.code !== "bypassed-keeper")
      plain.help = `${plain.help ?? ""} ${keeperRule}`.trimStart();
    const advised = repair ? { ...plain, help: repair.help, fix: fixOf(repair) } : plain;
    const [first] = repairs;
    if (first === repair || !first?.uncovers) return advised;
    if (!trials.works(compilation, diagnostic, first, first.uncovers.code)) return advised;
    return { ...advised, help: `${first.uncovers.help} ${advised.help ?? ""}`.trimEnd() };
  });
}

interface Trial {
  readonly after: Compilation;
  /** Once its properties have been tried. */
  verdict?: { readonly kept: boolean; readonly broken: readonly string[] };
}

class Trials {
  /** The properties that a repair has left false. */
  readonly broken = new Set<string>();
  /** A repair has brought on a `bypassed-keeper`, so the untried advice would too. */
  bypassing = false;
  private trials = MAX_TRIALS;
  private work = MAX_WORK;
  private states = MAX_STATES;
  /** By text, since one `with notices` is proposed for many findings. */
  private readonly mended = new Map<string, Trial>();

  constructor(private readonly options: CompileOptions) {}

  /** Errors with the `excused` code do not count against the repair. */
  works(before: Compilation, finding: Diagnostic, repair: Repair, excused?: string): boolean {
    const { source } = before;
    const { span, text } = fixOf(repair);
    const trial =
      span.source === source &&
      this.trialOf(before, source.text.slice(0, span.start) + text + source.text.slice(span.end));
    if (!trial) return false;

    const keyOf = ({ code, span: { source: file, start } }: Diagnostic): string =>
      `${code} ${file.path} ${file === source ? shifted(start, repair) : start}`;
    const others = before.diagnostics.filter(isError).filter((error) => error !== finding);
    const known = new Set(others.map(keyOf));
    const errors = trial.after.diagnostics.filter((error) => isError(error) && error.code !== excused);
    this.bypassing ||= errors.some((error) => error.code === "bypassed-keeper" && !known.has(keyOf(error)));
    if (errors.length > others.length || !errors.every((error) => known.has(keyOf(error)))) return false;
    trial.verdict ??= { kept: this.keepsProperties(trial.after), broken: [...this.broken] };
    for (const name of trial.verdict.broken) this.broken.add(name);
    return trial.verdict.kept;
  }

  /** Undefined once the trials have used up their allowance. */
  private trialOf({ source, analysis }: Compilation, text: string): Trial | undefined {
    const known = this.mended.get(text);
    if (known) return known;
    const work = (analysis?.projection?.work ?? Infinity) + WORK_PER_CHARACTER * source.text.length;
    if (this.trials-- <= 0 || (this.work -= work) < 0) return undefined;
    const trial = { after: analyse({ ...source, text }, { ...this.options, warnings: { "forced-loop": "off" } }) };
    this.work -= trial.after.noticeWork / NOTICE_WORK_PER_VISIT;
    this.mended.set(text, trial);
    return trial;
  }

  /** Properties can be checked only once there is no error, so the others are mended first. */
  private keepsProperties(compilation: Compilation): boolean {
    const { joint, projection } = compilation.analysis ?? {};
    if (!joint || !projection) return false;
    if (joint.own.every(({ declaration }) => declaration.properties.length === 0)) return true;
    const errors = compilation.diagnostics.filter(isError);
    if (errors.length > 0) {
      const next = errors.find(({ repairs }) => repairs?.length);
      return next?.repairs?.some((repair) => this.works(compilation, next, repair)) ?? false;
    }
    if (this.states <= 0) return false;
    const { bounds } = this.options;
    const states = Math.min(bounds?.states ?? Infinity, this.states);
    const outcome = verifyProperties(joint, projection, { ...this.options, bounds: { ...bounds, states } });
    for (const { name = "", result } of outcome.verdicts) if (result === "false") this.broken.add(name);
    const isUndecided = outcome.verdicts.some(({ result }) => result === "unknown");
    this.states -= isUndecided ? states : Number(outcome.reachableStates) * outcome.verdicts.length;
    return outcome.verdicts.every(({ result }) => result === "true");
  }
}
