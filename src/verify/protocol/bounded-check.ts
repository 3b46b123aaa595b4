// Checks one property on one model.
import type { Run } from "../../diagnostics/diagnostic.js";
import type { Protocol } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import { hasRegions } from "../../joint/regions.js";
import { fixedRolesOf, lateRolesOf } from "../../joint/roles.js";
import { unionOf } from "../../joint/run/agents.js";
import { isSplit } from "../../joint/run/stepper.js";
import { shorten } from "../../joint/steps.js";
import type { Formula } from "../../syntax/tree.js";
import { Evaluator } from "../evaluator.js";
import { GraphModel, type Atom } from "../explicit/graph-model.js";
import { explore, TooManyStates, type StateBudget } from "../explicit/graph.js";
import type { Recaller } from "../explicit/recall.js";
import { runOf } from "../outcome.js";
import { witnesses, type Witness } from "../witness.js";
import { Acquaintance, toldApart } from "./acquaintance.js";
import { together, type Answer } from "./answer.js";
import { Company } from "./cast.js";
import { isLinear, isOfEachMember, partsOf, uses } from "./formula-shape.js";
import { interiorOf } from "./interior.js";
import { CastOutlook } from "./outlook.js";
import { Presumption } from "./presumption.js";
import { Question } from "./question.js";
import { RunNaming } from "./run-naming.js";
import type { Sights } from "./sights.js";
import type { SizeLists } from "./sizes.js";
import { ProtocolSpace } from "./space.js";
import { Symmetry } from "./symmetry.js";
import { framesOf } from "./threads.js";
import { Turns } from "./turns.js";
import { chainsOfViews } from "./windows.js";
import { outermostNames, type World } from "./world.js";

export interface Stage {
  readonly sizes: SizeLists;
  readonly recursion: number;
}

export class BoundedCheck {
  private readonly groups: readonly string[];
  private readonly represented: readonly string[];
  private readonly acquaintance: Acquaintance;
  /** Fairness is to each thread, so where one can go on for ever it matters which member is which. */
  private readonly maySwapMembers: boolean;
  private readonly hasRegions: boolean;

  constructor(
    private readonly protocol: Protocol,
    private readonly formula: Formula,
    private readonly sights: Sights,
    /** Whether to try only a window of one event. */
    private readonly lockStep = false,
  ) {
    this.groups = fixedRolesOf(protocol).flatMap(({ name, size }) => (size === undefined ? [] : [name]));
    this.acquaintance = new Acquaintance(this.groups);
    const finals = protocol.finals.map(({ name }) => name);
    // What is said of a late role does not last, as it can come to stand for other agents.
    const lasts = lateRolesOf(protocol).length === 0;
    this.represented = this.groups.filter((group) => lasts && isOfEachMember(formula, group, finals));
    for (const { formula: part } of partsOf(formula))
      if (part.kind === "knows" && !this.represented.includes(part.role.text))
        this.acquaintance.addViewers(part.role.text);
    const protocols = withCallees([protocol]);
    this.hasRegions = hasRegions(protocols);
    this.maySwapMembers =
      !(this.hasRegions && uses(formula, "knows")) &&
      (!uses(formula, "eventually") ||
        protocols.every(({ nodes }) => nodes.every((node) => !isSplit(node) || interiorOf(node).isFinite)));
  }

  /** `enablesAll` says whether every transition that some cast can take can be taken with these sizes. */
  within(stage: Stage, enablesAll: boolean, budget: StateBudget): Answer {
    // A recipient can set any window, so the property must hold with each.
    const answers: Answer[] = [];
    for (let window = 1; ;) {
      try {
        const { answer, widest } = this.attempt(stage, window, enablesAll, budget);
        answers.push(answer);
        if (answer.value === false || window++ >= widest)
          return { ...together(answers), states: answer.states, window: answer.window };
      } catch (error) {
        if (error instanceof TooManyStates && window > 1)
          throw new TooManyStates(
            `${error.message} once ${window} streamed events are in flight`,
            "Raise the bound `states`, lower the others, or name fewer of a loop's streamed messages in one property.",
          );
        if (error !== toldApart) throw error;
      }
    }
  }

  /** `widest` is the last window that need be tried. */
  private attempt(
    { sizes, recursion }: Stage,
    window: number,
    enablesAll: boolean,
    budget: StateBudget,
  ): { answer: Answer; widest: number } {
    const { protocol, formula, sights, acquaintance } = this;
    const company = new Company(protocol, sizes, recursion, budget);
    const question = new Question(protocol, formula, company, this.represented);
    const alike = this.groups.filter((group) => this.maySwapMembers && !acquaintance.distinct.has(group));
    const space = new ProtocolSpace({
      protocol,
      company,
      question,
      sights,
      recursion,
      window,
      budget,
      acquaintance,
      symmetry: new Symmetry(alike, question),
      // An interrupt can part threads at any point.
      turns: this.hasRegions ? undefined : new Turns(question, isLinear(formula)),
    });
    const { graph, states } = explore(space, budget);
    const outlook = new CastOutlook(sizes, enablesAll, company);
    const model = new GraphModel(graph, states, question.viewers, outlook, budget);
    const evaluator = new Evaluator(model);
    const value = evaluator.verdict(question.formula);
    const cut = graph.cut.includes(true);
    const runs = value === undefined ? [] : witnesses(evaluator, question.formula, value);
    const { met, filledWindow } = space;
    const answer = {
      value,
      cut,
      leftOpen: outlook.leftOpen,
      met,
      states: states.length,
      window: filledWindow ? window : 0,
    };
    const widest = filledWindow && !this.lockStep ? this.widestFor(space, question) : window;
    if (value !== undefined) {
      const told = filledWindow || window > 1 ? window : undefined;
      const written = runs.map((run) => this.written(run, value, model, space, company, told));
      return { answer: { ...answer, shown: Infinity, runs: written }, widest };
    }

    // With the casts at the edge excused, knowledge in the others is taken as the model has it.
    outlook.close();
    const closed = new Evaluator(model);
    const where = (atom: Atom<World>) => model.atom(atom, "surely");
    const beyond = where((world) => space.isCut(world));
    const stands = (depth: number): boolean => {
      const excused = where(
        (world) =>
          (answer.leftOpen && outlook.isAtEdge(world)) || space.isCut(world) || recursionOf(world, company) > depth,
      );
      return new Presumption(closed, beyond, excused).stands(question.formula);
    };
    const shown = largestThat(stands, recursion);
    return { answer: { ...answer, shown: !cut && shown === recursion ? Infinity : shown, runs: [] }, widest };
  }

  private widestFor({ chains }: ProtocolSpace, question: Question): number {
    const { protocol, formula, sights } = this;
    const seen = question.viewing === 0n ? 0 : chainsOfViews(sights.projection, protocol, question).longest(formula);
    return Math.max(chains.longest(formula), seen);
  }

  private written(
    witness: Witness<number, Recaller>,
    value: boolean,
    model: GraphModel<World>,
    space: ProtocolSpace,
    company: Company,
    window: number | undefined,
  ): Run {
    const [first = 0, ...rest] = witness.states;
    let world = model.worldOf(first);
    const casting = this.groups.map((name) => `${name} = ${company.list(world.cast.get(name) ?? 0n)}`).join(", ");
    const setting = [casting, window && `a window of ${window}`].filter(Boolean).join(" and ");
    const start = {
      text: `the conversation starts${setting && `, with ${setting}`}`,
      span: this.protocol.declaration.name.span,
      depth: 0,
    };
    const naming = new RunNaming(company);
    const lines = rest.map((to, index) => {
      const from = witness.states[index] ?? to;
      const step = space.likeStep(world, model.worldOf(from), model.stepIndex(from, to));
      world = step.to;
      if (step.move) naming.follow(step.move);
      return step.line(naming);
    });
    const { viewer } = witness;
    const title = viewer
      ? `${company.name(viewer.agent)} cannot tell it from this run`
      : `A run that ${value ? "shows" : "refutes"} it`;
    const run = runOf(witness, title, [start, ...lines]);
    return witness.loop === undefined ? { title, steps: shorten(run.steps) } : run;
  }
}

/** The largest number up to `most` that passes a test which all smaller ones pass too, or else 0. */
function largestThat(passes: (number: number) => boolean, most: number): number {
  let [low, high] = [0, most];
  for (let next = most; low < high; next = Math.ceil((low + high) / 2))
    if (passes(next)) low = next;
    else high = next - 1;
  return low;
}

/** Something must be shown of the start, however deep it is. */
function recursionOf(world: World, company: Company): number {
  const { thread, opener, named } = world;
  if (opener === undefined) return 0;
  const replacements = company.replacements(unionOf([named, ...(outermostNames(world)?.values() ?? [])]));
  return (thread ? framesOf(thread) : []).reduce((most, { recursion }) => Math.max(most, recursion), replacements);
}
