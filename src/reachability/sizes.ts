// Lower bounds on the sizes of sets, for all group sizes at once, by carrying facts along every path.
import { intosOf } from "../joint/calls.js";
import { bindersOf, dialogueEvents, holdsInterrupts, isTransition, solve, type Binder } from "../joint/graph.js";
import type { AgentSet, Arrow, EachNode, Event, Node, Protocol, Test, Transition } from "../joint/model.js";
import { senderKey } from "../joint/print.js";
import { isFailure, namesLostAt } from "../joint/regions.js";
import { setOf, wordsOf } from "../joint/sets.js";
import type { Amount, Word } from "../syntax/tree.js";
import { Facts, minus, unionOf, widen } from "./facts.js";
import { Population } from "./population.js";

/** A binder that draws on agents of the conversation. */
type Draw = Binder & { readonly from: AgentSet };

/** An `any`, `one` or `some` that may lack members. */
export interface Shortage {
  readonly binder: Draw;
  readonly needed: number;
  /** How many it is sure to have, the sender aside. */
  readonly least: number;
}

/** How many members the set has at least, whenever a run is at the node. */
export function leastSize(node: Node, set: AgentSet): number {
  return factsAt(node).least(set);
}

/** Whether `leastSize` is at least `size`. The declarations often settle it, with no need to follow paths. */
export function hasAtLeast(node: Node, set: AgentSet, size: number): boolean {
  return declared(node.protocol).least(set) >= size || leastSize(node, set) >= size;
}

/** The first binder of the event that may lack members although the transition's trigger holds. */
export function shortageOf(transition: Transition): Shortage | undefined {
  const { event, from } = transition;
  if (bindersOf(event).length === 0 || !firstShortage(event, declared(from.protocol))) return undefined;
  return firstShortage(event, triggered(transition, factsAt(from)));
}

/**
 * Whether the transition is enabled for all group sizes. A `when` never is, of either kind. An `otherwise` counts if it is enabled
 * whenever no `when` of its sender is, since its state then always has a way on.
 */
export function certainlyEnabled(transition: Transition): boolean {
  return transition.trigger?.kind !== "when" && !isFailure(transition) && !shortageOf(transition);
}

/** A loop could lower a bound one member at a time, so a node's facts may change only so often before bounds go. */
const patience = 16;

const starts = new WeakMap<Protocol, Facts>();
const solved = new WeakMap<Protocol, readonly (Facts | undefined)[]>();

/** What holds everywhere in the protocol. */
function declared(protocol: Protocol): Facts {
  const facts = starts.get(protocol) ?? new Facts(new Population(protocol));
  starts.set(protocol, facts);
  return facts;
}

function factsAt({ protocol, index }: Node): Facts {
  const start = declared(protocol);
  let solution = solved.get(protocol);
  if (!solution) {
    const changes = new Map<Node, number>();
    const meet = (known: Facts, arriving: Facts, at: Node): Facts => {
      const count = changes.get(at) ?? 0;
      const met = known.meet(arriving, at.names, count > patience);
      if (met !== known) changes.set(at, count + 1);
      return met;
    };
    solution = solve(protocol, { start, across, meet });
    solved.set(protocol, solution);
  }
  return solution[index] ?? start;
}

function across(arrow: Arrow, from: Node, facts: Facts): Facts {
  if (isTransition(arrow)) return afterEvent(arrow.event, triggered(arrow, facts));
  if (holdsInterrupts(arrow.to)) return [...namesLostAt(arrow.to)].reduce((left, name) => left.forget(name), facts);
  if (from.kind !== "each") return facts;
  if (arrow === from.next) return afterEach(from, facts);
  const { member, hub } = from.declaration;
  return bind(facts, { word: member, from: from.group, size: undefined }, hub);
}

function firstShortage(event: Event, facts: Facts): Shortage | undefined {
  let shortage: Shortage | undefined;
  afterEvent(event, facts, (binder, least) => {
    const needed = binder.size ?? 1;
    if (least < needed) shortage ??= { binder, needed, least };
  });
  return shortage;
}

/** `inspect` is told how many members each binder is sure to have to draw on. */
function afterEvent(event: Event, before: Facts, inspect?: (binder: Draw, least: number) => void): Facts {
  let facts = before;
  let named = true;
  for (const binder of bindersOf(event)) {
    const picked = binder.word !== event.sender;
    const sender = picked && named ? event.sender : undefined;
    const { from } = binder;
    if (from && inspect) {
      const pool = sender ? minus(from, setOf(sender)) : from;
      // Once a pick has taken the sender's name, the sender could be any member.
      inspect({ ...binder, from }, Math.max(0, facts.least(pool) - Number(picked && !named)));
    }
    facts = bind(facts, binder, sender);
    if (picked && binder.word.text === event.sender.text) named = false;
  }
  return facts;
}

function bind(before: Facts, { word: name, from, size }: Binder, excluded: Word | undefined): Facts {
  // The declaration of a late role says all that is known of its new agents.
  if (!from) return before.forget(name.text);
  const pool = excluded ? minus(from, setOf(excluded)) : from;
  let facts = before.with({ kind: "least", set: pool, size: size ?? 1 }).forget(name.text);
  facts = facts.with({ kind: "least", set: setOf(name), size: size ?? 1 });
  if (size === undefined) facts = facts.with({ kind: "single", name });
  const set = widen(pool, name.text);
  return set ? facts.with({ kind: "inside", name, set }) : facts;
}

function afterEach(each: EachNode, before: Facts): Facts {
  const local = dialogueEvents(each.dialogue.to).flatMap(bindersOf);
  let facts = before;
  let group: AgentSet | undefined = each.group;
  const rebound = [each.member, ...local.map(({ word }) => word.text), ...each.intos];
  for (const name of rebound) {
    facts = facts.forget(name);
    group &&= widen(group, name);
  }
  const intos = [...new Map(intosOf(each.declaration).map((word) => [word.text, word])).values()];
  for (const name of intos) {
    const [other, ...others] = intos.filter((word) => word !== name).map(setOf);
    if (group) facts = facts.with({ kind: "inside", name, set: group });
    if (other) facts = facts.with({ kind: "outside", name, set: unionOf(other, others) });
  }
  const [first, ...rest] = intos.map(setOf);
  if (!first || each.within !== undefined || !sortsEveryone(each.dialogue.to)) return facts;
  const sorted = unionOf(first, rest);
  const isRebound = wordsOf(each.group).some(({ text }) => rebound.includes(text));
  if (!isRebound) facts = facts.with({ kind: "empty", set: minus(each.group, sorted) });
  return facts.with({ kind: "least", set: sorted, size: before.least(each.group) });
}

function sortsEveryone(node: Node): boolean {
  if (node.kind === "choice") return node.transitions.every(({ to }) => sortsEveryone(to));
  if (node.kind === "call") return [...node.exits.values()].every(({ to }) => sortsEveryone(to));
  return node.kind === "end" && node.outcome !== undefined;
}

const negations = { "==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<" } as const;

export function negated(test: Test): Test {
  return { ...test, operator: negations[test.operator] };
}

/** The facts once the transition's trigger is known to hold. */
function triggered({ trigger, event, from }: Transition, facts: Facts): Facts {
  if (trigger?.kind === "when") return assume(trigger.tests, facts);
  if (trigger?.kind !== "otherwise") return facts;
  const failed = from.transitions.flatMap((rival): Test[] => {
    if (rival.trigger?.kind !== "when" || senderKey(rival.event) !== senderKey(event)) return [];
    // A rival may also be disabled by another of its tests, or by a lack of members.
    const [test, other] = rival.trigger.tests;
    if (!test || other || firstShortage(rival.event, assume([test], facts))) return [];
    return [negated(test)];
  });
  return assume(failed, facts);
}

function assume(tests: readonly Test[], before: Facts): Facts {
  // `!= n` raises only a bound that is already n, so those come last, in rising order.
  const rank = ({ operator, left, right }: Test): number => (operator === "!=" ? left.times * right.times : -1);
  let facts = before;
  for (const { left, operator, right } of tests.toSorted((a, b) => rank(a) - rank(b))) {
    if (operator === "!=") facts = differs(right, left, differs(left, right, facts));
    if (operator === "==" || operator[0] === ">") facts = exceeds(left, right, operator === ">" ? 1 : 0, facts);
    if (operator === "==" || operator[0] === "<") facts = exceeds(right, left, operator === "<" ? 1 : 0, facts);
  }
  return facts;
}

function leastAmount({ times, of }: Amount, facts: Facts): number {
  return of ? times * facts.least(of) : times;
}

function exceeds({ times, of }: Amount, smaller: Amount, margin: number, before: Facts): Facts {
  if (!of)
    return smaller.of && times - margin < smaller.times ? before.with({ kind: "empty", set: smaller.of }) : before;
  if (times === 0) return before;
  const facts = before.with({
    kind: "least",
    set: of,
    size: Math.ceil((leastAmount(smaller, before) + margin) / times),
  });
  if (!smaller.of || smaller.times !== times) return facts;
  if (margin > 0) return facts.with({ kind: "least", set: minus(of, smaller.of), size: 1 });
  // A part that is as large as the whole is the whole.
  return facts.isSubset(of, smaller.of) ? facts.with({ kind: "empty", set: minus(smaller.of, of) }) : facts;
}

/** Of two amounts that differ, one that cannot be the smaller is the larger. */
function differs(amount: Amount, other: Amount, facts: Facts): Facts {
  const isNoLess = other.of
    ? amount.of && amount.times === other.times && facts.isSubset(other.of, amount.of)
    : leastAmount(amount, facts) === other.times;
  return isNoLess ? exceeds(amount, other, 1, facts) : facts;
}
