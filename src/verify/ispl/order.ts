// A variable order from the model's structure: what everyone reads comes first, and what belongs together is close.
import { arranged } from "../bdd/arrangement.js";
import { variablesIn, type Agent, type Condition, type System, type Variable } from "./system.js";

/** Integers with more values than this, which meet in a comparison, have their bits interleaved. */
const WIDE = 32;
/** With fewer agents, "read by most" says nothing. */
const CROWD = 4;
/** An agent with up to this many variables is placed as a whole. */
const SMALL = 8;

/** Variables and actions, from the top. Those in one block are interleaved. */
export function variableOrder({ agents, initial }: System): Variable[][] {
  const players = agents.filter(({ name }) => name !== "Environment");
  const compared = [initial, ...agents.flatMap(conditionsOf)].flatMap(relations);
  const steps = agents.flatMap(stepsOf);
  const popular = popularVariables(agents, players, steps);

  const unitOf = new Map<Variable, readonly Variable[]>();
  for (const agent of [...players, ...agents]) {
    const members = membersOf(agent).filter((variable) => !unitOf.has(variable) && popular.get(variable)?.length !== 0);
    const whole = players.includes(agent) && members.length <= SMALL + 1;
    for (const variable of members) unitOf.set(variable, whole ? members : [variable]);
  }
  const ties = [...compared, ...steps].map((tie) => [...tie].filter((variable) => !popular.has(variable)));
  // A variable that nearly all read tells apart the few that do not, so it belongs with those.
  for (const [variable, others] of popular) for (const { action } of others) ties.push([variable, action]);
  const units = arranged(
    [...new Set(unitOf.values())],
    ties.map((tie) => tie.map((variable) => unitOf.get(variable)).filter((unit) => unit !== undefined)),
  );
  return interleaved([...[...popular.keys()].filter((variable) => !unitOf.has(variable)), ...units.flat()], compared);
}

function membersOf({ variables, action }: Agent): Variable[] {
  return [...variables.values(), action];
}

function conditionsOf({ protocol, evolution }: Agent): Condition[] {
  const lines = evolution.flat();
  return [protocol, ...lines.flatMap(({ guard, assignments }) => [guard, ...assignments.map(({ effect }) => effect)])];
}

/** The variables of each comparison, and of each small part of the condition. */
function relations(condition: Condition): Set<Variable>[] {
  const variables = variablesIn(condition);
  if (condition.kind === "compare" || variables.size <= 2) return variables.size > 1 ? [variables] : [];
  return (condition.kind === "not" ? [condition.of] : condition.parts).flatMap(relations);
}

/** The action, and each variable that a line assigns, with what it depends on. */
function stepsOf({ protocol, evolution }: Agent): Set<Variable>[] {
  const lines = evolution.flat();
  return [
    variablesIn(protocol),
    ...lines.flatMap(({ guard, assignments }) =>
      assignments.map(({ effect }) => variablesIn(guard, variablesIn(effect))),
    ),
  ];
}

/** Those that have to do with most players, each with the players that it has not. */
function popularVariables(
  agents: readonly Agent[],
  players: readonly Agent[],
  steps: readonly ReadonlySet<Variable>[],
): Map<Variable, Agent[]> {
  const popular = new Map<Variable, Agent[]>();
  if (players.length < CROWD) return popular;
  const reads = new Map(players.map((one) => [one.action, variablesIn({ kind: "and", parts: conditionsOf(one) })]));
  for (const step of steps) {
    const [only, other] = [...step].filter((variable) => reads.has(variable));
    if (only && !other) for (const variable of step) reads.get(only)?.add(variable);
  }
  for (const variable of agents.flatMap(({ variables }) => [...variables.values()])) {
    const others = players.filter(({ action }) => !reads.get(action)?.has(variable));
    if (2 * others.length < players.length) popular.set(variable, others);
  }
  return popular;
}

function interleaved(order: readonly Variable[], compared: readonly ReadonlySet<Variable>[]): Variable[][] {
  const blocks = new Map(order.map((variable) => [variable, [variable]]));
  for (const variables of compared) {
    const wide = [...variables].filter(({ type, min, max }) => type === "integer" && max - min >= WIDE);
    const block = [...new Set(wide.flatMap((variable) => blocks.get(variable) ?? []))];
    for (const variable of block) blocks.set(variable, block);
  }
  return [...new Set(blocks.values())];
}
