// Checks one property within one set of bounds.
import type { Run } from "../../diagnostics/diagnostic.js";
import type { Protocol } from "../../joint/model.js";
import { shorten } from "../../joint/steps.js";
import type { Property } from "../../syntax/tree.js";
import { Evaluator } from "../evaluator.js";
import { GraphModel, type Outlook } from "../explicit/graph-model.js";
import { explore, type StateBudget } from "../explicit/graph.js";
import type { Recaller } from "../explicit/recall.js";
import { runOf } from "../outcome.js";
import { witnesses, type Witness } from "../witness.js";
import { includes } from "../../joint/run/agents.js";
import { Company, membersToCover } from "./cast.js";
import { Question } from "./question.js";
import type { Sights } from "./sights.js";
import { ProtocolSpace } from "./space.js";
import type { World } from "./world.js";

export interface Stage {
  readonly extraMembers: number;
  readonly recursion: number;
}

export interface Answer extends Stage {
  /** Undefined if it depends on what lies beyond the bounds. */
  readonly value: boolean | undefined;
  /** Whether some run reached the bound on recursion. */
  readonly cut: boolean;
  readonly states: number;
  runs(): Run[];
}

export function checkWithin(
  protocol: Protocol,
  property: Property,
  stage: Stage,
  sights: Sights,
  budget: StateBudget,
): Answer {
  const company = new Company(protocol, stage.extraMembers, budget);
  const question = new Question(property.formula, company);
  const space = new ProtocolSpace({
    protocol,
    company,
    question,
    sights,
    recursion: stage.recursion,
    descends: question.viewers.length === 0,
    budget,
  });
  const { graph, states } = explore(space, budget);
  const model = new GraphModel(graph, states, question.viewers, outlookOf(protocol, company, stage), budget);
  const evaluator = new Evaluator(model);
  const value = evaluator.verdict(question.formula);

  function shown(witness: Witness<number, Recaller>): Run {
    const [first = 0, ...rest] = witness.states;
    const { cast } = model.worldOf(first);
    const groups = protocol.roles.filter(({ size }) => size !== undefined);
    const casting = groups.map(({ name }) => `${name} = ${company.list(cast.get(name) ?? 0n)}`).join(", ");
    const start = {
      text: `the conversation starts${casting && `, with ${casting}`}`,
      span: protocol.declaration.name.span,
      depth: 0,
    };
    const lines = rest.map((to, index) => {
      const from = witness.states[index] ?? to;
      return space.steps(model.worldOf(from))[model.stepIndex(from, to)]?.line();
    });
    const { viewer } = witness;
    const title = viewer
      ? `${company.name(viewer.agent)} cannot tell it from this run`
      : `A run that ${value ? "shows" : "refutes"} it`;
    const run = runOf(witness, title, [start, ...lines]);
    return witness.loop === undefined ? { title, steps: shorten(run.steps) } : run;
  }

  return {
    ...stage,
    value,
    cut: graph.cut.includes(true),
    states: states.length,
    runs: () => (value === undefined ? [] : witnesses(evaluator, question.formula, value).map(shown)),
  };
}

/**
 * The opener knows the cast. Any other agent could be in a larger one, and that may matter if it has ruled out all but
 * the largest here, or if the largest is still below a number in the chart.
 */
function outlookOf(protocol: Protocol, company: Company, { extraMembers }: Stage): Outlook<World> {
  const covered = extraMembers >= membersToCover(protocol);
  const groups = protocol.roles.filter(({ size }) => size !== undefined).map(({ name }) => name);
  return {
    takesPart: (agent, { cast }) => [...cast.values()].some((agents) => includes(agents, agent)),
    mayMiss(agent, worlds) {
      if (worlds.every(({ opener }) => opener === agent)) return false;
      return groups.some((name) => {
        const isLargest = ({ cast }: World): boolean => cast.get(name) === company.pools.get(name);
        return covered ? worlds.every(isLargest) : worlds.some(isLargest);
      });
    },
  };
}
