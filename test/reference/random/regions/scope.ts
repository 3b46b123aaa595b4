// What a point of a protocol with regions can use, and what a way must do to lead to a state.

export interface Group {
  /** A role, a bound name or a difference. */
  readonly set: string;
  readonly least: number;
  /** The role that its members play. */
  readonly role: string;
}

/** Some or all agents of a role may have been dropped. Each such point has an object of its own. */
export interface Drop {
  readonly role: string;
}

export interface Region {
  readonly keeper: string;
  readonly interrupters: readonly string[];
  /** All that can happen inside, once its states are written. */
  readonly drops: Drop[];
}

/** A state or a final. */
export interface Goal {
  readonly name: string;
  /** Who must be in the event that leads there. */
  readonly needs: readonly string[];
  /** Set if a region may begin there, or end with the call. */
  readonly keeper: string | undefined;
  /** The regions around it. */
  readonly regions: readonly Region[];
  /** The drops that it allows for, and the bound names that it may use. */
  readonly drops: readonly Drop[];
  readonly names: readonly string[];
}

export interface Scope extends Pick<Goal, "regions" | "drops" | "names"> {
  /** The roles of one agent that can take part. */
  readonly singles: readonly string[];
  /** Bound names of one agent, each with the role that it plays. */
  readonly bound: readonly { readonly name: string; readonly role: string }[];
  readonly groups: readonly Group[];
  /** Those that an `among` keeps out, who may still be told of the end. */
  readonly outside: readonly string[];
  /** The senders of the parents' transitions. */
  readonly rivals: readonly string[];
  /** The states on the way here. */
  readonly earlier: readonly Goal[];
  /** Where it goes once its steps are written, if that is not a final. */
  readonly exit: Goal | undefined;
  /** The list that takes its states. */
  readonly siblings: string[];
  /** An interrupt has led here. */
  readonly interrupted: boolean;
}

export function withBound(scope: Scope, name: string, role: string): Scope {
  const bound = [...scope.bound.filter((one) => one.name !== name), { name, role }];
  return { ...scope, bound, names: [...scope.names, name] };
}

export function withGroup(scope: Scope, group: Group): Scope {
  return { ...scope, groups: [...scope.groups, group], names: [...scope.names, group.set] };
}

export function roleOf({ bound, groups }: Scope, name: string): string {
  return (bound.find((one) => one.name === name) ?? groups.find(({ set }) => set === name))?.role ?? name;
}

export function without(scope: Scope, drops: readonly Drop[]): Scope {
  const lives = (role: string) => drops.every((drop) => drop.role !== role);
  return {
    ...scope,
    singles: scope.singles.filter(lives),
    bound: scope.bound.filter(({ role }) => lives(role)),
    groups: scope.groups.filter(({ role }) => lives(role)),
    drops: [...scope.drops, ...drops],
  };
}

/** The scope once the agents of a name may have been dropped. The regions around it take note. */
export function dropping(scope: Scope, name: string): Scope {
  const drop = { role: roleOf(scope, name) };
  for (const { drops } of scope.regions) drops.push(drop);
  const whole = scope.groups.find(({ role }) => role === drop.role);
  const after = without(scope, [drop]);
  if (!whole || !scope.bound.some((one) => one.name === name)) return after;
  const rest = { set: `${whole.set} - ${name}`, least: Math.max(whole.least - 1, 0), role: whole.role };
  return { ...after, groups: [...after.groups, rest] };
}

export const canReach = ({ drops, names }: Scope, goal: Goal) =>
  drops.every((drop) => goal.drops.includes(drop)) && goal.names.every((name) => names.includes(name));

export const enteredOn = ({ regions }: Scope, goal: Goal) => goal.regions.filter((one) => !regions.includes(one));

/** The keepers of the regions that the way to a goal leaves or enters. */
export function keepersOn(scope: Scope, goal: Goal): string[] {
  const crossed = [...scope.regions.filter((one) => !goal.regions.includes(one)), ...enteredOn(scope, goal)];
  return [...new Set([...crossed.map(({ keeper }) => keeper), ...(goal.keeper ? [goal.keeper] : [])])];
}

export const needsOn = (scope: Scope, goal: Goal) => [
  ...new Set([...goal.needs, ...enteredOn(scope, goal).flatMap(({ interrupters }) => interrupters)]),
];
