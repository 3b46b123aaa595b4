// Regions, and the plain parents whose transitions their states inherit.
import { unique } from "../../notation.js";
import { block } from "../author.js";
import { canReach, dropping, roleOf, without, type Goal, type Region, type Scope } from "./scope.js";
import type { Writer } from "./writer.js";

/** The scope inside an `among` that holds at least those whom the state needs. */
function narrowed({ dice, boss, terms }: Writer, scope: Scope, { needs }: Goal): Scope | undefined {
  if (scope.bound.length > 0 || scope.names.length > 0 || terms.late.length > 0 || !dice.chance(0.15)) return undefined;
  const singles = scope.singles.filter((role) => needs.includes(role) || role === boss || dice.chance(0.4));
  const outside = [...scope.outside, ...scope.singles.filter((role) => !singles.includes(role))];
  return { ...scope, singles, outside };
}

/** `inner` are the states inside that an interrupt may lead to. */
function interrupts(writer: Writer, scope: Scope, region: Region, self: Goal, inner: readonly Goal[], next: Goal) {
  const { dice, boss, terms } = writer;
  const { keeper } = region;
  const around = { ...without(scope, region.drops), interrupted: true };
  const onward = (from: Scope) => writer.aside(from, next, [...from.earlier, ...dice.some(inner, 0.5)]);
  const timer = () => (dice.chance(0.4) ? `after ${dice.one(["10s", "1m"])}: ` : "");
  /** Starts again with another agent under the same name. */
  const replacing = (name: string, text: string) => writer.way(around, keeper, self, { keeper, pick: { name, text } });

  const lines = region.interrupters.map((sender, at) => {
    if (writer.document.handovers && writer.keeperIn(scope) === undefined && writer.hasRoom && dice.chance(0.5)) {
      const heir = sender === keeper ? dice.one(around.singles) : sender;
      const goal = writer.stretch(around, 1, { needs: [heir, ...dice.some([keeper], 0.5)], keeper: heir });
      return timer() + writer.way(around, sender, goal, { keeper });
    }
    const goal = at === 0 && inner.length === 0 && canReach(around, next) ? next : onward(around);
    return timer() + writer.way(around, sender, goal, { keeper });
  });
  if (lines.length > 0 && dice.chance(0.2))
    lines.push(writer.way(around, region.interrupters[0]!, onward(around), { keeper }));

  const vital = [keeper, ...writer.vitalIn(scope)].map((name) => roleOf(scope, name));
  const names = [
    ...around.singles,
    ...around.groups.map(({ set }) => set),
    ...around.bound.flatMap(({ name }) => [name, name, name]),
  ];
  let mortal = names.filter(
    (name) => (!vital.includes(roleOf(around, name)) && writer.ways.knows(keeper, name)) || dice.slip(0.3),
  );
  for (let odds = lines.length === 0 ? 1 : 0.5; mortal.length > 0 && dice.chance(odds); odds = 0.25) {
    const name = dice.one(mortal);
    mortal = mortal.filter((other) => roleOf(around, other) !== roleOf(around, name) || dice.slip(2));
    const isReplaced = terms.late.includes(name) && keeper === boss && canReach(around, self) && dice.chance(0.6);
    const after = isReplaced ? around : dropping(around, name);
    const way = isReplaced ? replacing(name, `new ${name}`) : writer.way(after, keeper, onward(after), { keeper });
    lines.push(`when failed(${name}): ${way}`);
  }

  const picked = around.bound.at(-1);
  const pool = around.groups.find(({ role, least }) => role === picked?.role && least > 0);
  if (
    picked &&
    keeper === boss &&
    canReach(around, self) &&
    dice.chance(0.25) &&
    (pool || terms.late.includes(picked.name))
  )
    lines.push(replacing(picked.name, pool ? `one ${picked.name} in ${pool.set}` : `new ${picked.name}`));
  if (lines.length === 0) lines.push(timer() + writer.way(around, keeper, onward(around), { keeper }));
  const firsts = lines.map((line) => line.replace(/^.*: /, "").split(/ then | -> /)[0]);
  return lines.filter((_, at) => firsts.indexOf(firsts[at]) === at || dice.slip(2));
}

export function parentState(writer: Writer, scope: Scope, self: Goal, steps: number, isRegion: boolean): string {
  const { dice } = writer;
  const { needs } = self;
  const next = writer.stretch(scope, steps - 1);
  const keeper = dice.slip(0.5) ? dice.one(needs) : (self.keeper ?? needs[0]!);
  const askers = needs.filter((name) => writer.ways.knows(name, keeper) && writer.ways.knows(keeper, name));
  const interrupters = unique([...dice.some(askers, 0.6), ...(dice.slip() ? [dice.one(scope.singles)] : [])]);
  const region = { keeper, interrupters, drops: [] };

  const among = narrowed(writer, scope, self);
  const isLeaf = isRegion && (!writer.hasRoom || dice.chance(0.25));
  const boss = writer.keeperIn(scope) ?? keeper;
  const inherits = !isLeaf && needs.includes(boss) && (!isRegion || dice.chance(0.12));
  const siblings: string[] = [];
  const inside = {
    ...(among ?? scope),
    regions: isRegion ? [...scope.regions, region] : scope.regions,
    rivals: unique([...scope.rivals, ...(inherits ? [boss] : [])]),
    exit: next,
    siblings,
  };

  const inner: Goal[] = [];
  const own: string[] = [];
  if (!isLeaf) {
    inner.push(
      writer.stretch(inside, dice.between(1, 3), { needs, keeper: dice.chance(0.35) ? self.keeper : undefined }),
    );
    // It may be taken in any region below, so its last event is one that can leave.
    const goal = inherits && { ...writer.aside(scope, next), keeper: boss };
    const rivals = [...inside.singles, ...inside.bound.map(({ name }) => name)];
    if (goal) own.push((dice.chance(0.3) ? "after 1m: " : "") + writer.way(inside, boss, goal, { rivals }));
  } else if (interrupters.length === 0 || scope.rivals.length > 0 || dice.chance(0.85)) {
    inner.push(self);
    own.push(...writer.leaf(inside, self, next));
  }

  const lines = isRegion
    ? interrupts(
        writer,
        { ...scope, ...(among && { singles: among.singles, outside: among.outside }) },
        region,
        self,
        inner,
        next,
      )
    : [];
  const senders = unique(lines.map((line) => line.replace(/^.*: /, "").split(" ")[0]));
  const isPlain = !isRegion || (senders.join() === keeper && dice.chance(0.7)) || dice.slip(0.3);
  const parties = among && [...among.singles, ...among.groups.map(({ role }) => role)];
  const head = `state ${self.name}${parties ? ` among {${parties.join(", ")}}` : ""}${isPlain ? "" : ` with ${keeper}`}`;
  const states = siblings.map((state, at) => (at === 0 ? `initial ${state}` : state));
  return block(head, [...lines.map((line) => `interrupt ${line}`), ...own, ...states]);
}
