// The bodies of states that call or hold dialogues. Each subprotocol is written to suit its first caller.
import { unique } from "../../notation.js";
import { block } from "../author.js";
import { dropping, keepersOn, needsOn, roleOf, withGroup, type Goal, type Group, type Scope } from "./scope.js";
import type { Arrival, Terms, Writer } from "./writer.js";

/** What a caller asks, in its own names. The first of the `singles` is the callee's boss. */
interface Request extends Pick<Terms, "singles" | "groups" | "first" | "keeper"> {
  readonly last: Arrival;
}

interface Callee {
  readonly invoke: string;
  readonly finals: readonly string[];
  /** The arguments that may have been dropped when it ends in `Lost`. */
  readonly lost: readonly string[];
}

function callee(writer: Writer, scope: Scope, { singles, groups, first, last, keeper }: Request): Callee {
  const { dice, document } = writer;
  const given = [...singles, ...groups.map(({ set }) => set)];
  const roles = [...["X", "Y", "Z"].slice(0, singles.length), ...groups.map(() => "Zs")];
  const own = (name: string) => roles[given.indexOf(name)] ?? [];
  const ownKeeper = (name: string | undefined) => [name ?? []].flat().flatMap(own)[0];
  const arrival = (one: Arrival) => ({ needs: one.needs.flatMap(own).toSorted(), keeper: ownKeeper(one.keeper) });
  const vital = writer.vitalIn(scope).map((name) => roleOf(scope, name));
  const terms = {
    singles: roles.slice(0, singles.length),
    groups: groups.map(({ least }) => ({ set: "Zs", role: "Zs", least: dice.chance(0.4) ? 0 : Math.min(least, 1) })),
    late: [],
    first: arrival(first),
    last: arrival(last),
    keeper: keeper && (ownKeeper(keeper) ?? null),
    vital: given.filter((name) => vital.includes(roleOf(scope, name))).flatMap(own),
  };
  const shape = (one: Omit<Terms, "name">) => JSON.stringify([one.singles, one.groups, one.first.needs]);
  const old = document.callees.filter((one) => one.text && shape(one.terms) === shape(terms));
  const chosen = old.length > 0 && dice.chance(0.5) ? dice.one(old) : writer.subprotocol(terms);
  const lost = given.filter((_, at) => chosen.drops.has(roles[at]!));
  return { invoke: `${chosen.terms.name}(${given.join(", ")})`, finals: [...chosen.finals], lost };
}

const afterLosing = (scope: Scope, lost: readonly string[]) =>
  lost.reduce((after, name) => dropping(after, name), { ...scope, interrupted: true });

/** A way straight back could go round with no event. */
const otherwise = (writer: Writer, scope: Scope, next: Goal) => writer.aside(scope, next, []);

export function callState(writer: Writer, scope: Scope, self: Goal, steps: number): string | undefined {
  const { dice, boss } = writer;
  const due = self.keeper ?? writer.keeperIn(scope);
  const opener = self.keeper ?? dice.one(self.needs);
  const others = [...scope.singles, ...(opener === boss ? scope.bound.slice(-1).map(({ name }) => name) : [])];
  const known = scope.groups.filter(
    ({ set, role }) => writer.ways.knows(opener, set) && role !== roleOf(scope, opener),
  );
  const groups: Group[] = known.length > 0 && dice.chance(0.5) ? [dice.one(known)] : [];
  const rest = dice.shuffled(others).filter((name) => groups.every(({ role }) => role !== roleOf(scope, name)));
  const wanted = unique([opener, ...(due && rest.includes(due) && dice.chance(0.7) ? [due] : []), ...rest]);
  const taken = wanted.slice(0, dice.between(groups.length > 0 ? 1 : 2, 3));
  if (taken.length + groups.length < 2) return undefined;
  const singles = due && taken.includes(due) ? unique([due, ...taken]) : taken;

  const next = writer.stretch(scope, steps - 1);
  const [keeper] = keepersOn(scope, next);
  const direct = needsOn(scope, next).every((name) => singles.includes(name)) && (!keeper || singles.includes(keeper));
  const last = direct
    ? { needs: unique([singles[0]!, ...needsOn(scope, next)]), keeper }
    : { needs: [singles[0]!], keeper: undefined };
  const isPublic = [...singles, ...groups.map(({ set }) => set)].every((set) => writer.ways.knows("", set));
  const first = { needs: isPublic ? self.needs : [opener], keeper: self.keeper };
  const { invoke, finals, lost } = callee(writer, scope, {
    singles,
    groups,
    first,
    last,
    keeper: writer.keeperIn(scope),
  });
  const lines = finals.map((final) => {
    const after = final === "Lost" ? afterLosing(scope, lost) : scope;
    const goal = final === "Done" ? next : otherwise(writer, after, next);
    return `${final} -> ${writer.bridge(after, { ...last, needs: last.needs.filter((name) => final !== "Lost" || !lost.includes(name)) }, goal)}`;
  });
  return block(`call ${invoke}`, lines);
}

/** A call between a hub and one other. No event comes before it, so only the hub can keep a region at its start. */
function side(writer: Writer, scope: Scope, hub: string, other: string, keeper: Terms["keeper"]): Callee {
  const { dice } = writer;
  const opens = (keeper === undefined || keeper === hub) && dice.chance(0.5);
  const first = { needs: [hub], keeper: opens ? hub : undefined };
  return callee(writer, scope, {
    singles: [hub, other],
    groups: [],
    first,
    last: { needs: [hub], keeper: undefined },
    keeper,
  });
}

function hubFor(writer: Writer, scope: Scope, self: Goal): string {
  const due = self.keeper ?? writer.keeperIn(scope);
  return due && self.needs.includes(due) && writer.dice.chance(0.85) ? due : writer.dice.one(self.needs);
}

/** What follows a join, which only the hub is in. */
function afterJoin(writer: Writer, scope: Scope, hub: string, steps: number): string {
  const due = writer.keeperIn(scope);
  const opens = (due === undefined || due === hub) && writer.dice.chance(0.3);
  const next = writer.stretch(scope, steps - 1, { needs: [hub], keeper: opens ? hub : undefined });
  return writer.bridge(scope, { needs: [hub], keeper: hub }, next);
}

export function parallelState(writer: Writer, scope: Scope, self: Goal, steps: number): string | undefined {
  const hub = hubFor(writer, scope, self);
  const partners = writer.dice.shuffled(scope.singles.filter((name) => name !== hub)).slice(0, 2);
  if (partners.length < 2) return undefined;
  const sides = partners.map((partner) => side(writer, scope, hub, partner, writer.keeperIn(scope)));
  const lost = sides.flatMap((one) => one.lost);
  const isWhole = sides.every(({ finals }) => finals.includes("Done"));
  const lines = isWhole ? [`(Done, Done) -> ${afterJoin(writer, scope, hub, steps)}`] : [];
  if (!isWhole || sides.some(({ finals }) => finals.length > 1))
    lines.push(`_ -> ${afterJoin(writer, afterLosing(scope, lost), hub, 1)}`);
  return block(`call ${sides.map(({ invoke }) => invoke).join(" and ")}`, lines);
}

export function eachState(
  writer: Writer,
  scope: Scope,
  self: Goal,
  steps: number,
  mayCall: boolean,
): string | undefined {
  const { dice, document } = writer;
  const hub = hubFor(writer, scope, self);
  const known = scope.groups.filter(({ set, role }) => writer.ways.knows(hub, set) && role !== roleOf(scope, hub));
  if (known.length === 0) return undefined;
  const { set, role } = dice.one(known);
  const due = writer.keeperIn(scope);
  const isVital = writer.vitalIn(scope).some((name) => roleOf(scope, name) === role);
  const within = ((due === undefined || due === hub) && !isVital && dice.chance(0.35)) || dice.slip();
  const yes = writer.fresh("Yes");

  const member = { ...scope, bound: [...scope.bound, { name: "m", role }] };
  const called = mayCall && dice.chance(0.6) ? side(writer, member, hub, "m", within ? hub : due) : undefined;
  const [down, up] = [() => `${hub} ${document.messages.next()} to m`, () => `m ${document.messages.next()} to ${hub}`];
  const sorts = called?.finals.includes("Done") ?? true;
  const dialogue = called
    ? [sorts ? block(`call ${called.invoke}`, [`Done into ${yes}`]) : `call ${called.invoke}`]
    : dice.one([
        () => [block(`${down()} then`, [`${up()} into ${yes}`])],
        () => [block(`${down()} then`, [`${up()} into ${yes}`, `after 5s: ${down()}`])],
        () => [`${down()} into ${yes}`, `${hub} decides skip`],
      ])();
  const left = within || called?.lost.length ? dropping(scope, set) : scope;
  const after = sorts && hub === writer.boss ? withGroup(left, { set: yes, least: 0, role }) : left;
  const head = `each m in ${set} with ${hub}${within ? " within 20s" : ""}`;
  return `${block(head, dialogue)} -> ${afterJoin(writer, after, hub, steps)}`;
}
