// The states of one protocol: a path from the start to a final, with random transitions added.
import { unique } from "../notation.js";
import { block, type Author, type Goal } from "./author.js";
import { argumentsFor, call, later, pairs, parallelCall, type Onward } from "./calls.js";
import { groupStretch } from "./groups.js";

interface Plan extends Goal {
  /** Who sends in its own transitions. */
  readonly speakers: readonly string[];
  needs: readonly string[];
  among?: readonly string[] | undefined;
  /** The body of anything but a plain state. */
  readonly special: ((onward: Onward) => string[]) | undefined;
  readonly recursive?: boolean;
}

function plan(author: Author, earlier: readonly Plan[]): Plan {
  const { dice, signature, draft } = author;
  const { singles, groups } = signature;
  const index = earlier.length;
  const outermost = signature === draft.signatures[0];
  const speaker = index === 0 ? singles[0]! : dice.one(singles);
  const common = { name: `S${index}`, speakers: [speaker], needs: [speaker] };

  if (draft.features.groups && singles.length > 2 && pairs(author).length > 0 && dice.chance(0.25)) {
    const partners = dice.shuffled(singles.filter((name) => name !== speaker)).slice(0, 2);
    return { ...common, special: (onward) => [parallelCall(author, speaker, partners, onward)] };
  }
  if (groups.length > 0 && dice.chance(outermost ? 0.5 : 0.3)) {
    const among = dice.chance(0.2) ? author.parties.filter(() => !dice.slip(4)) : undefined;
    return { ...common, among, special: (onward) => groupStretch(author, speaker, onward) };
  }
  if (dice.chance(draft.features.calls ? (outermost ? 0.55 : 0.4) : 0.4)) {
    const avoidable = index > 0 && !earlier.at(-1)!.special;
    const mayRecurse = draft.features.calls && (avoidable || dice.slip(3)) && dice.chance(outermost ? 0.2 : 0.7);
    const callees = mayRecurse ? [signature, signature, dice.one(draft.signatures)] : later(author);
    const callee = dice.one(callees.filter((other) => draft.features.calls || other.groups.length > 0));
    const given = callee && argumentsFor(author, callee, speaker);
    if (given) {
      const recursive = !later(author).includes(callee);
      const among = dice.chance(0.1) ? author.parties.filter(() => !dice.slip(3)) : undefined;
      const once = (onward: Onward) => call(author, callee, given, onward);
      const twice = (onward: Onward) => once(() => ({ name: author.state(once(onward)), needs: [speaker] }));
      return { ...common, recursive, among, special: (onward) => [dice.chance(0.15) ? twice(onward) : once(onward)] };
    }
  }
  const contested = (index > 0 || outermost) && dice.chance(0.3);
  const speakers = unique([speaker, ...(contested ? [dice.one(author.parties)] : [])]);
  return { ...common, speakers, needs: speakers, special: undefined };
}

function amongFor({ dice, parties }: Author, speakers: readonly string[]): string[] | undefined {
  if (!dice.chance(0.25)) return undefined;
  return parties.filter((name) => (speakers.includes(name) ? !dice.slip() : dice.chance(0.3)));
}

function firstEvent(line: string): string {
  return line.split(/ then | -> /)[0]!;
}

function head(name: string, initial: boolean, among: readonly string[] | undefined): string {
  return `${initial ? "initial " : ""}state ${name}${among?.length ? ` among {${among.join(", ")}}` : ""}`;
}

export function writeStates(author: Author, count: number): string[] {
  const { dice, finals } = author;
  const plans: Plan[] = [];
  while (plans.length < count) plans.push(plan(author, plans));

  // A parent around some neighbours, with a transition of its own. Its sender then speaks in each of them.
  const from = dice.between(0, count - 1);
  const children = dice.chance(0.35) ? plans.slice(from, from + dice.between(1, 3)) : [];
  const outermost = author.signature === author.draft.signatures[0];
  const boss = from === 0 && !outermost ? plans[0]!.speakers[0]! : dice.one(author.signature.singles);
  for (const child of children) child.needs = unique([...child.needs, boss]);
  const rivals = unique(children.flatMap((child) => child.needs));
  const onlyPlain = children.every((child) => !child.special);
  const parent = {
    name: "Outer",
    needs: children[0]?.needs ?? [],
    among: onlyPlain ? amongFor(author, rivals) : undefined,
  };
  for (const each of plans) if (!each.special && !children.includes(each)) each.among = amongFor(author, each.needs);

  const inside: Goal[] = children.length > 0 ? [parent, ...children] : [];
  const goals = [...plans, ...finals, ...finals, ...inside];
  const timed = (sender: string, line: string) =>
    !author.isGroup(sender) && dice.chance(0.2) ? author.timer() + line : line;

  const parentLines: string[] = [];
  let inherited: string | undefined;
  if (children.length > 0 && onlyPlain) {
    const goal = dice.one(goals);
    const line = author.transition(boss, goal, { rivals, among: inside.includes(goal) ? parent.among : undefined });
    parentLines.push(dice.chance(0.2) ? author.timer() + line : timed(boss, line));
    inherited = firstEvent(line);
  }

  function body(state: Plan, index: number): string[] {
    const ahead: Goal[] = [dice.slip(2) ? dice.one(plans) : (plans[index + 1] ?? finals[0] ?? dice.one(plans))];
    if (state === (plans.findLast((other) => !other.special) ?? plans.at(-1))) ahead.push(...finals.slice(1));
    // A recursion needs a way round it.
    if (plans[index + 1]?.recursive && finals.length > 0 && !dice.slip(3)) ahead.push(dice.one(finals));
    const onward = () => ahead.shift() ?? dice.one(goals);
    if (state.special) return state.special(onward);
    if (dice.slip(0.5)) return [];

    const senders = [...state.speakers];
    while (senders.length < ahead.length || (senders.length < 3 && dice.chance(0.35)))
      senders.push(dice.one(state.speakers));
    const openings = new Set<string>();
    const lines = senders.map((sender, i) => {
      const goal = onward();
      const among =
        goal === state && state.among
          ? state.among
          : inside.includes(state) && inside.includes(goal)
            ? parent.among
            : undefined;
      const write = () => author.transition(sender, goal, { rivals: state.needs, among });
      let line = write();
      // Chance repeats would make `nondeterministic` crowd out the subtler faults.
      for (let tries = 0; tries < 3 && openings.has(firstEvent(line)); tries++) line = write();
      openings.add(firstEvent(line));
      return senders.lastIndexOf(sender) === i ? timed(sender, line) : line;
    });
    const repeated = inside.includes(state) && inherited && dice.chance(0.25) ? inherited : undefined;
    if (repeated) lines.push(`${repeated} -> ${author.reach(dice.one(goals), boss)}`);
    if (dice.slip(0.5)) lines.push(lines[0]!.replace(/^after \w+: /, "").replace(/\w+$/, dice.one(goals).name));
    return lines;
  }

  const texts = plans.map((state, i) =>
    block(head(state.name, children.includes(state) ? i === from : i === 0, state.among), body(state, i)),
  );
  if (children.length > 0) {
    const nested = texts.slice(from, from + children.length);
    texts.splice(from, nested.length, block(head(parent.name, from === 0, parent.among), [...parentLines, ...nested]));
  }
  return [...texts, ...author.extraStates];
}
