// Writes one protocol from its start onwards. What a state needs is settled before it is written, so ways can lead back.
import { unique } from "../../notation.js";
import { block } from "../author.js";
import type { Dice } from "../dice.js";
import { callState, eachState, parallelState } from "./composites.js";
import { parentState } from "./parents.js";
import { canReach, keepersOn, needsOn, withBound, withGroup, type Goal, type Group, type Scope } from "./scope.js";
import { Ways, type Messages, type Opening } from "./ways.js";

/** What the protocols of one file share. */
export interface Document {
  readonly dice: Dice;
  readonly calls: boolean;
  readonly groups: boolean;
  readonly forgetfulness: number;
  /** Regions follow each other with different keepers, and often begin a callee. */
  readonly handovers: boolean;
  readonly messages: Messages;
  /** The subprotocols, from when each is begun. */
  readonly callees: Writer[];
}

/** Who is in the event before a state, and the keeper that this event passes by, if any. */
export type Arrival = Pick<Goal, "needs" | "keeper">;

/** What a protocol's callers ask of it. */
export interface Terms {
  readonly name: string;
  /** The first binds names, keeps most regions and is never dropped. */
  readonly singles: readonly string[];
  readonly groups: readonly Group[];
  readonly late: readonly string[];
  readonly first: Arrival;
  /** What its last event must do. For the protocol that is started, that tells all but the `excused`. */
  readonly last: Arrival | undefined;
  /** The only one who may keep a region or set a deadline, or null for nobody. */
  readonly keeper: string | null | undefined;
  /** The roles that must not be dropped. */
  readonly vital: readonly string[];
}

export class Writer {
  readonly document: Document;
  readonly dice: Dice;
  readonly terms: Terms;
  readonly boss: string;
  readonly ways: Ways;
  /** `Lost` is the one after any drop. */
  readonly finals = new Set<string>();
  /** The roles that it can drop. */
  readonly drops = new Set<string>();
  readonly top: string[] = [];
  /** Who is not told of the end, after an interrupt and otherwise. A mark may do instead. */
  private readonly excused: { readonly interrupted: readonly string[]; readonly normal: readonly string[] };
  private count = 0;
  private states = 0;
  text = "";

  constructor(document: Document, terms: Terms) {
    const { dice } = document;
    this.document = document;
    this.dice = dice;
    this.terms = terms;
    this.boss = terms.singles[0]!;
    const roles = [...terms.singles, ...terms.groups.map(({ set }) => set)];
    this.ways = new Ways(document, roles, this.boss);
    const quiet = dice.some([...roles, ...terms.late], dice.one([0, 0.3, 0.6, 1]));
    this.excused = { interrupted: dice.some(quiet, 0.6), normal: dice.some(quiet, 0.8) };
  }

  write(steps: number): this {
    const { dice, terms, top } = this;
    const { singles, groups, late, last } = terms;
    const scope = { singles, groups, bound: [], outside: [], rivals: [], regions: [], drops: [], names: [] };
    this.stretch({ ...scope, earlier: [], exit: undefined, siblings: top, interrupted: false }, steps, terms.first);
    const service = (role: string) =>
      !last && !terms.first.needs.includes(role) && this.excused.normal.includes(role) && dice.chance(0.3)
        ? "service "
        : "";
    const roles = [
      ...singles.map((role) => service(role) + role),
      ...groups.map(({ set, least }) => `${service(set)}${set}[${least}..]`),
      ...late.filter((role) => top.some((state) => state.includes(`new ${role}`))).map((role) => `late ${role}`),
    ];
    const head = `${last ? "subprotocol" : "protocol"} ${terms.name}(${roles.join(", ")})`;
    this.text = block(head, [`initial ${top[0]}`, ...top.slice(1), `final ${[...this.finals].join(", ")}`]);
    return this;
  }

  subprotocol(terms: Omit<Terms, "name">): Writer {
    const { document } = this;
    const callee = new Writer(document, { ...terms, name: `Q${document.callees.length}` });
    document.callees.push(callee);
    return callee.write(this.dice.between(1, 2));
  }

  fresh(prefix: string): string {
    return `${prefix}${this.count++}`;
  }

  get hasRoom(): boolean {
    return this.states < (this.terms.last ? 2 : 5);
  }

  /** Who must keep a region, or be the hub of a deadline, at this point. */
  keeperIn({ regions }: Scope): Terms["keeper"] {
    return regions[0]?.keeper ?? this.terms.keeper;
  }

  /** Those that the regions around rely on. */
  vitalIn({ regions, rivals }: Scope): string[] {
    return [
      this.boss,
      ...this.terms.vital,
      ...rivals,
      ...regions.flatMap(({ keeper, interrupters }) => [keeper, ...interrupters]),
    ];
  }

  final(scope: Scope, isMain = false): Goal {
    const { singles, groups, bound, outside, drops, interrupted } = scope;
    const name = drops.length > 0 ? "Lost" : isMain || this.dice.chance(0.4) ? "Done" : "Failed";
    const { last, late } = this.terms;
    const excused = this.excused[interrupted ? "interrupted" : "normal"];
    const all = [...singles, ...outside, ...bound.flatMap(({ name: one }) => (late.includes(one) ? one : []))];
    const told = [
      ...all.filter((role) => !excused.includes(role)),
      ...groups.flatMap(({ set, role }, at) =>
        excused.includes(role) || groups.findIndex((other) => other.role === role) < at ? [] : set,
      ),
    ];
    const needs = last ? unique([...last.needs.filter((role) => all.includes(role)), this.boss, ...told]) : told;
    for (const { role } of drops) this.drops.add(role);
    return { name, needs, keeper: last?.keeper, regions: [], drops, names: [] };
  }

  /** Counts a final as used. */
  use(goal: Goal): string {
    if (!/\d/.test(goal.name)) this.finals.add(goal.name);
    return goal.name;
  }

  /** A transition, by way of a state outside all regions if it would pass between two keepers. */
  way(scope: Scope, sender: string, goal: Goal, opening?: Opening): string {
    const keepers = keepersOn(scope, goal);
    const both = unique([...(opening?.keeper ? [opening.keeper] : []), ...keepers]);
    const parties = [sender, ...needsOn(scope, goal), ...(opening?.rivals ?? [])];
    if (this.document.handovers && both.length === 2 && !opening?.pick && parties.every((one) => both.includes(one)))
      return `${sender} ${this.document.messages.next(true)} to ${both.find((one) => one !== sender)} -> ${this.use(goal)}`;
    const via =
      keepers.length > 1 && scope.regions.length > 0 ? this.relay(this.outermost(scope), keepers[0]!, goal) : goal;
    this.use(via);
    return this.ways.to(scope, sender, via, opening);
  }

  outermost(scope: Scope): Scope {
    return { ...scope, regions: [], rivals: [], exit: undefined, siblings: this.top };
  }

  /** A new state from which one agent leads on. */
  private relay(scope: Scope, sender: string, goal: Goal): Goal {
    const name = this.fresh("T");
    const line = this.way(scope, sender, goal, { rivals: scope.rivals });
    scope.siblings.push(block(`state ${name}`, [line]));
    return { ...scope, name, needs: unique([sender, ...scope.rivals]), keeper: undefined };
  }

  /** The name of the goal if the end of a call or of dialogues can lead there, or else of a state that does. */
  bridge(scope: Scope, { needs, keeper }: Arrival, goal: Goal): string {
    const fits =
      needsOn(scope, goal).every((one) => needs.includes(one)) && keepersOn(scope, goal).every((one) => one === keeper);
    return this.use(fits || this.dice.slip() ? goal : this.relay(scope, this.dice.one(needs), goal));
  }

  /** Where a lesser branch leads: to a final, back, on to `next`, or through a state more. */
  aside(scope: Scope, next?: Goal, backwards = scope.earlier): Goal {
    const { dice } = this;
    if (this.hasRoom && dice.chance(0.25)) return this.stretch(dice.chance(0.6) ? this.outermost(scope) : scope, 1);
    const known = [...(next ? [next] : []), ...(scope.exit ? [scope.exit] : []), ...backwards.slice(-3)];
    const reachable = known.filter((goal) => canReach(scope, goal) || (dice.slip(2) && goal.names.length === 0));
    if (reachable.length > 0 && dice.chance(0.55)) return dice.one(reachable);
    return (this.document.calls && dice.chance(0.2) && this.recursion(scope)) || this.final(scope);
  }

  /** A call of the protocol itself, outside its regions, with those who are left. */
  private recursion(scope: Scope): Goal | undefined {
    const { name: protocol, singles, groups, late, first } = this.terms;
    const given = groups.map(({ role, least }) => scope.groups.find((one) => one.role === role && one.least >= least));
    if (late.length > 0 || scope.singles.length < singles.length || given.some((group) => !group)) return undefined;
    if (scope.drops.length > 0 && first.needs.join() !== this.boss) return undefined;
    for (const { role } of scope.drops) this.drops.add(role);
    const name = this.fresh("S");
    const call = `call ${protocol}(${[...singles, ...given.map((group) => group!.set)].join(", ")})`;
    this.top.push(block(`state ${name}`, [`${call} { _ -> ${scope.drops.length > 0 ? "Lost" : "Failed"} }`]));
    this.finals.add(scope.drops.length > 0 ? "Lost" : "Failed");
    return { ...scope, ...first, name, regions: [] };
  }

  private arrivalIn(scope: Scope): Arrival {
    const { dice } = this;
    const agents = [...scope.singles, ...scope.bound.map(({ name }) => name), ...scope.bound.map(({ name }) => name)];
    const needs = Array.from({ length: dice.one([1, 1, 2, 2, 3]) }, () => dice.one(agents));
    const due = this.keeperIn(scope);
    if (this.document.handovers && due === undefined && dice.chance(0.7))
      return { needs: needs.slice(0, 2), keeper: needs[0] };
    const keeper = due === undefined ? (dice.chance(0.75) && agents.includes(this.boss) ? this.boss : needs[0]) : due;
    const opens = keeper && agents.includes(keeper) && dice.chance([0.55, 0.3, 0.1][scope.regions.length] ?? 0);
    if (!opens && dice.chance(0.4) && agents.includes(this.boss)) needs.unshift(this.boss);
    return opens ? { needs: [keeper, ...needs], keeper } : { needs, keeper: undefined };
  }

  /** Writes that many states, one after the other, and gives the first. */
  stretch(before: Scope, steps: number, given?: Arrival): Goal {
    if (steps <= 0) return before.exit && canReach(before, before.exit) ? before.exit : this.final(before, true);
    this.states++;
    const { needs, keeper } = given ?? this.arrivalIn(before);
    const goal = { ...before, name: this.fresh("S"), needs: unique([...needs, ...before.rivals]), keeper };
    const index = before.siblings.push("") - 1;
    const scope = { ...before, earlier: [...before.earlier, goal] };
    before.siblings[index] = this.state(scope, goal, this.hasRoom ? steps : 1);
    return goal;
  }

  private state(scope: Scope, goal: Goal, steps: number): string {
    const { dice, document } = this;
    const { calls, groups, callees } = document;
    const head = `state ${goal.name}`;
    const mayCall = calls && callees.length < 3 && scope.rivals.length === 0;
    const isRegion =
      goal.keeper !== undefined &&
      scope.regions.length < 3 &&
      dice.chance(mayCall ? (document.handovers && !this.terms.last ? 0.5 : 0.7) : 0.85);
    if (isRegion || (this.hasRoom && dice.chance(0.06))) return parentState(this, scope, goal, steps, isRegion);
    const weight = scope.regions.length > 0 || goal.keeper ? 1 : 0.5;
    const composite =
      (groups &&
        scope.rivals.length === 0 &&
        dice.chance(0.4 * weight) &&
        eachState(this, scope, goal, steps, mayCall)) ||
      (mayCall && groups && dice.chance(0.2 * weight) && parallelState(this, scope, goal, steps)) ||
      (mayCall && dice.chance(0.6 * weight) && callState(this, scope, goal, steps));
    return block(head, composite ? [composite] : this.choice(scope, goal, steps));
  }

  /** A way for the boss to bind a name, the scope after it, and the guard that it needs. */
  private binding(scope: Scope): { pick: NonNullable<Opening["pick"]>; after: Scope; guard?: string } | undefined {
    const { dice } = this;
    const late = this.terms.late.find((role) => !scope.names.includes(role));
    if (late && scope.outside.length === 0 && dice.chance(0.8))
      return { pick: { text: `new ${late}`, name: late }, after: withBound(scope, late, late) };
    if (scope.groups.length === 0 || dice.chance(0.45)) return undefined;
    const { set, least, role } = dice.one(scope.groups);
    const guard = least === 0 && !dice.slip(2) ? { guard: `when count(${set}) >= 1: ` } : {};
    if (dice.chance(0.8)) {
      const name = this.fresh("w");
      return { pick: { text: `one ${name} in ${set}`, name }, after: withBound(scope, name, role), ...guard };
    }
    const name = this.fresh("Some");
    return {
      pick: { text: `some ${name}[1..] in ${set}`, name },
      after: withGroup(scope, { set: name, least: 1, role }),
      ...guard,
    };
  }

  /** The transitions of a region that has no states. */
  leaf(scope: Scope, self: Goal, next: Goal): string[] {
    const { dice } = this;
    const speaker = dice.one(self.needs);
    const line = (goal: Goal) => this.way(scope, speaker, goal, { rivals: scope.rivals });
    return [line(next), ...(dice.chance(0.3) ? [line(dice.one([self, this.final(scope)]))] : [])];
  }

  /** The transitions of a plain state. */
  private choice(scope: Scope, { needs }: Pick<Goal, "needs">, steps: number): string[] {
    const { dice, ways, boss } = this;
    const binding = needs.includes(boss) ? this.binding(scope) : undefined;
    const speaker = binding ? boss : dice.one(needs);
    const second = dice.one(needs);
    const contested = !binding?.guard && ways.knows(speaker, second) && ways.knows(second, speaker) && dice.chance(0.4);
    const rivals = unique([speaker, ...(contested ? [second] : []), ...scope.rivals]);
    const after = binding?.after ?? scope;
    const next = this.stretch(after, binding && this.hasRoom ? Math.max(steps - 1, 1) : steps - 1);
    const line = this.way(after, speaker, next, { rivals, ...(binding && { pick: binding.pick }) });
    const other = (sender: string) => this.way(scope, sender, this.aside(scope, next), { rivals });
    if (binding?.guard) return [binding.guard + line, `otherwise: ${other(speaker)}`];
    const lines = [line, ...(contested ? [other(second)] : [])];
    if (dice.chance(0.3)) lines.push((dice.chance(0.3) ? "after 5s: " : "") + other(speaker));
    // Chance repeats would make `nondeterministic` crowd out the subtler faults.
    const firsts = lines.map((one) => one.replace(/^after \w+: /, "").split(/ then | -> /)[0]);
    return lines.filter((_, at) => firsts.indexOf(firsts[at]) === at || dice.slip());
  }
}
