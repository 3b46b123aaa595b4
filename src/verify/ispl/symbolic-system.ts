// An interpreted system as BDDs.
import { not, type Manager } from "../bdd/manager.js";
import { Relation } from "../bdd/relation.js";
import type { Bits, Structure, Viewer } from "../bdd/symbolic-model.js";
import { TRUE, type Bdd } from "../bdd/table.js";
import { mapFormula, type Formula } from "../formula.js";
import { Encoding } from "./encoding.js";
import { variableOrder } from "./order.js";
import { variablesIn, type Agent, type IsplFormula, type Line, type System, type Variable } from "./system.js";

export class SymbolicSystem implements Structure {
  readonly relation: Relation;
  readonly levels: readonly number[];
  readonly initial: Bdd;
  private readonly encoding: Encoding;
  private readonly variables: readonly Variable[];
  private readonly protocols = new Map<Agent, Bdd>();
  private readonly viewers = new Map<string, Viewer>();

  constructor(
    readonly bdd: Manager,
    private readonly system: System,
    clusterNodes?: number,
  ) {
    const { agents } = system;
    const changing = new Set(agents.flatMap(({ evolution }) => evolution.flatMap(targetsOf)));
    const encoding = (this.encoding = new Encoding(bdd, variableOrder(system), changing));
    const levelsOf = (variables: Iterable<Variable>): number[] =>
      [...variables].flatMap((one) => encoding.levelsOf(one));
    this.variables = agents.flatMap(({ variables }) => [...variables.values()]);
    this.levels = levelsOf(this.variables).sort((a, b) => a - b);
    this.initial = bdd.keep(
      bdd.all([encoding.encode(system.initial), ...this.variables.map((one) => encoding.inRange(one))]),
    );

    const parts: { bdd: Bdd; level: number }[] = [];
    const add = (part: Bdd, owned: readonly Variable[]): Bdd => {
      parts.push({ bdd: bdd.keep(part), level: Math.max(-1, ...levelsOf(owned)) });
      bdd.tidy();
      return part;
    };
    for (const agent of agents) {
      this.protocols.set(agent, add(encoding.encode(agent.protocol), [agent.action]));
      for (const lines of agent.evolution) add(this.evolution(lines), targetsOf(lines));
    }
    const levels = {
      count: encoding.count,
      changing: levelsOf(changing).map((level) => [level, level + 1] as const),
      actions: levelsOf(agents.map(({ action }) => action)),
    };
    const sorted = parts.sort((a, b) => a.level - b.level).map((part) => part.bdd);
    this.relation = new Relation(bdd, sorted, levels, clusterNodes);
  }

  /** Its atoms are kept, until the caller releases them. */
  formula(formula: IsplFormula): Formula<Bdd, Viewer> {
    return mapFormula(
      formula,
      (condition) => this.bdd.keep(this.encoding.encode(condition)),
      (agents) => this.viewer(agents),
    );
  }

  /** By `Agent.variable`. */
  values(state: Bits): Map<string, string> {
    return new Map(this.variables.map((variable) => [variable.name, this.encoding.valueIn(state, variable)]));
  }

  /** Those of `states` in which the agent has no action. */
  blocked(agent: Agent, states: Bdd): Bdd {
    return this.bdd.and(states, not(this.allowed(agent, TRUE)));
  }

  /** Those of `states` in which the line can fire, and would give the variable a value that it cannot hold. */
  overflowing({ guard }: Line, assignment: Line["assignments"][number], states: Bdd): Bdd {
    const { bdd, encoding } = this;
    const next = bdd.levels(encoding.levelsOf(assignment.target).map((level) => level + 1));
    const unfit = bdd.and(states, not(bdd.exists(this.effect(assignment), next)));
    const read = variablesIn(guard);
    const actors = this.system.agents.filter(({ action }) => read.has(action));
    return actors.reduce((rest, agent) => this.allowed(agent, rest), bdd.and(unfit, encoding.encode(guard)));
  }

  /** Where some action that the agent's protocol allows satisfies `steps`. */
  private allowed(agent: Agent, steps: Bdd): Bdd {
    const action = this.bdd.levels(this.encoding.levelsOf(agent.action));
    return this.bdd.andExists(steps, this.protocols.get(agent) ?? steps, action);
  }

  private effect({ target, effect }: Line["assignments"][number]): Bdd {
    return this.bdd.and(this.encoding.encode(effect), this.encoding.inRange(target, true));
  }

  /** One enabled line fires. If there is none, nothing changes. */
  private evolution(lines: readonly Line[]): Bdd {
    const { bdd, encoding } = this;
    const unchanged = new Map(targetsOf(lines).map((target) => [target, encoding.unchanged(target)]));
    const guards = lines.map(({ guard }) => encoding.encode(guard));
    const steps = lines.map(({ assignments }, index) => {
      const effects = new Map(unchanged);
      for (const assignment of assignments) effects.set(assignment.target, this.effect(assignment));
      return bdd.all([...guards.slice(index, index + 1), ...effects.values()]);
    });
    return bdd.or(bdd.any(steps), bdd.and(not(bdd.any(guards)), bdd.all([...unchanged.values()])));
  }

  private viewer(agents: readonly Agent[]): Viewer {
    const name = agents.map((agent) => agent.name).join(", ");
    let viewer = this.viewers.get(name);
    if (viewer) return viewer;
    const hidden = this.variables.filter((variable) => !agents.some(({ sees }) => sees.has(variable)));
    viewer = { name, hidden: this.bdd.levels(hidden.flatMap((variable) => this.encoding.levelsOf(variable))) };
    this.viewers.set(name, viewer);
    return viewer;
  }
}

function targetsOf(lines: readonly Line[]): Variable[] {
  return [...new Set(lines.flatMap(({ assignments }) => assignments.map(({ target }) => target)))];
}
