// Checks the formulae of an ISPL file.
import type { Diagnostic, Run } from "../../diagnostics/diagnostic.js";
import type { Source, Span } from "../../diagnostics/source.js";
import { Manager, not } from "../bdd/manager.js";
import { SymbolicModel, type Bits, type Viewer } from "../bdd/symbolic-model.js";
import { FALSE, TRUE, type Bdd } from "../bdd/table.js";
import { Evaluator } from "../evaluator.js";
import { oneLine, runOf, type Outcome, type Verdict } from "../outcome.js";
import { asExhausted, Watch, type WatchOptions } from "../watch.js";
import { witnesses, type Witness } from "../witness.js";
import { parseSystem } from "./parse.js";
import { SymbolicSystem } from "./symbolic-system.js";
import type { Claim, System } from "./system.js";
import { Malformed } from "./tokens.js";

export interface SystemOptions extends WatchOptions {
  /** For the BDDs, in megabytes. */
  readonly maxMemory?: number | undefined;
  readonly clusterNodes?: number;
}

const DEFAULT_MEMORY = 2048;

export function verifySystem(source: Source, options: SystemOptions = {}): Outcome {
  try {
    return new Verifier(parseSystem(source), options).run();
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    return { reachableStates: undefined, verdicts: [], diagnostics: [error.diagnostic] };
  }
}

class Verifier {
  private readonly watch: Watch;
  private readonly bdd: Manager;
  private readonly diagnostics: Diagnostic[];
  private readonly verdicts: Verdict[];
  private reachableStates: bigint | undefined;
  /** Where a limit is reported. */
  private place: Span;

  constructor(
    private readonly system: System,
    private readonly options: SystemOptions,
  ) {
    this.watch = new Watch(options);
    this.bdd = new Manager(this.watch, options.maxMemory ?? DEFAULT_MEMORY);
    this.diagnostics = [...system.warnings];
    this.place = system.initialSpan;
    this.verdicts = system.claims.map(({ span, logic }) =>
      logic
        ? { span, result: "unsupported", note: `${logic} is not supported`, runs: [] }
        : { span, result: "unknown", runs: [] },
    );
  }

  run(): Outcome {
    try {
      this.check();
    } catch (error) {
      const { message, help } = asExhausted(error);
      this.diagnostics.push({
        code: "limit",
        span: this.place,
        message: `Stopped while ${this.watch.stage}: ${message}.`,
        help,
      });
    }
    return { reachableStates: this.reachableStates, verdicts: this.verdicts, diagnostics: this.diagnostics };
  }

  private check(): void {
    const { bdd, watch, system } = this;
    watch.stage = "encoding the model";
    const symbolic = new SymbolicSystem(bdd, system, this.options.clusterNodes);
    const reachable = SymbolicModel.reachable(symbolic, (steps) => (watch.stage = `exploring step ${steps}`));
    this.reachableStates = bdd.count(reachable.domain, symbolic.levels.length);
    watch.stage = "looking for dead ends";
    this.warnOfDeadEnds(symbolic, reachable);
    this.warnOfOverflow(symbolic, reachable);

    watch.stage = "finding the fair states";
    const fairness = system.fairness.flatMap(({ formula }) =>
      formula ? [new Evaluator(reachable).where(symbolic.formula(formula), true)] : [],
    );
    const model = fairness.length > 0 ? reachable.under(fairness) : reachable;
    const empty = model.initial === FALSE;
    if (empty) {
      const unfair = reachable.initial === FALSE ? undefined : system.fairness[0];
      const message = `There is no ${unfair ? "fair path" : "initial state"}, so every formula is true.`;
      this.diagnostics.push({ code: "vacuous", span: unfair?.span ?? system.initialSpan, message });
    }
    system.claims.forEach((claim, index) => {
      const mark = bdd.kept.length;
      watch.stage = `checking formula ${index + 1} of ${system.claims.length}`;
      this.place = claim.span;
      if (this.decide(symbolic, model, claim, index) && !empty) this.warnOfVacuity(symbolic, model, claim);
      bdd.kept.length = mark;
    });
  }

  private decide(symbolic: SymbolicSystem, model: SymbolicModel, { formula, span }: Claim, index: number): boolean {
    if (!formula) return false;
    const evaluator = new Evaluator(model);
    const encoded = symbolic.formula(formula);
    const value = evaluator.verdict(encoded) === true;
    const verdict: Verdict = { span, result: value ? "true" : "false", runs: [] };
    // The verdict stands, even if a limit stops the search for its runs.
    this.verdicts[index] = verdict;
    const runs = witnesses(evaluator, encoded, value).map((witness) => this.shown(symbolic, witness, value, span));
    this.verdicts[index] = { ...verdict, runs };
    return value;
  }

  /** The first state in full, and then what each step changes. */
  private shown(symbolic: SymbolicSystem, witness: Witness<Bits, Viewer>, value: boolean, span: Span): Run {
    let before = new Map<string, string>();
    const steps = witness.states.map((state) => {
      const values = symbolic.values(state);
      const changes = [...values].filter(([name, now]) => before.get(name) !== now);
      before = values;
      return { text: changes.map((change) => change.join(" = ")).join(", ") || "(no change)", span, depth: 0 };
    });
    const { viewer } = witness;
    const alike = viewer?.name ? `${viewer.name} cannot tell that last state from the last of this run` : "Another run";
    return runOf(witness, viewer ? alike : value ? "A run that shows it" : "A run that refutes it", steps);
  }

  private runTo(symbolic: SymbolicSystem, model: SymbolicModel, states: Bdd, span: Span): Run[] {
    const witness = { states: model.path(model.initial, TRUE, this.bdd.keep(states)) };
    return [{ ...this.shown(symbolic, witness, true, span), title: "A run that gets there" }];
  }

  private warnOfDeadEnds(symbolic: SymbolicSystem, model: SymbolicModel): void {
    const ends = model.intersect(model.domain, not(model.before(TRUE)));
    if (ends === FALSE) return;
    const agent = this.system.agents.find((one) => symbolic.blocked(one, ends) !== FALSE);
    const span = agent?.span ?? this.system.initialSpan;
    const count = this.bdd.count(ends, symbolic.levels.length);
    this.diagnostics.push({
      code: "no-successor",
      span,
      message: `${count} reachable ${count === 1n ? "state has" : "states have"} no successor, and there every AX and AF holds.`,
      runs: this.runTo(symbolic, model, agent ? symbolic.blocked(agent, ends) : ends, span),
      help: agent ? `\`${agent.name}\` has no action there. Give its protocol a line \`Other\`.` : "Mend the overflow.",
    });
  }

  private warnOfOverflow(symbolic: SymbolicSystem, model: SymbolicModel): void {
    for (const line of this.system.agents.flatMap(({ evolution }) => evolution.flat()))
      for (const assignment of line.assignments) {
        const { type, name, min, max } = assignment.target;
        const states = type === "integer" ? symbolic.overflowing(line, assignment, model.domain) : FALSE;
        if (states === FALSE) continue;
        this.diagnostics.push({
          code: "overflow",
          span: line.span,
          message: `This line can give \`${name}\` a value that is no integer in ${min}..${max}; it then yields no successor.`,
          runs: this.runTo(symbolic, model, states, line.span),
          help: "Guard the line, or widen the range.",
        });
      }
  }

  private warnOfVacuity(symbolic: SymbolicSystem, model: SymbolicModel, { premises }: Claim): void {
    for (const { formula, span } of premises) {
      if (!model.isEmpty(new Evaluator(model).where(symbolic.formula(formula), true))) continue;
      const message = `\`${oneLine(formula.text ?? "")}\` holds in no reachable state, so what follows from it is not tested.`;
      this.diagnostics.push({ code: "vacuous", span, message });
    }
  }
}
