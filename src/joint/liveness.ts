// Which bound names still matter at each node. Forgetting the others keeps the number of seats small.
import { holdsInterrupts, toInterrupts } from "./graph.js";
import type { AgentSet, Arrow, Event, Node, Protocol, Test } from "./model.js";
import { namesLostAt } from "./regions.js";
import { fixedRolesOf } from "./roles.js";
import { wordsOf } from "./sets.js";

export function namesOf(set: AgentSet): string[] {
  return wordsOf(set).map((word) => word.text);
}

export function namesCounted(tests: readonly Test[]): string[] {
  return tests.flatMap(({ left, right }) => [left, right]).flatMap(({ of }) => (of ? namesOf(of) : []));
}

export function namesBound(event: Event): string[] {
  const picked = event.acts.flatMap((act) => (act.kind === "pick" ? [act.pick.name.text] : []));
  return event.anyOf ? [event.sender.text, ...picked] : picked;
}

/** The names that an event reads before it binds them itself. */
function namesRead(event: Event): string[] {
  const read = event.anyOf ? namesOf(event.anyOf) : [event.sender.text];
  const bound = new Set(event.anyOf ? [event.sender.text] : []);
  for (const act of event.acts) {
    if (act.kind === "decides") continue;
    const set = act.kind === "send" ? act.to : act.pick.from;
    if (set) read.push(...namesOf(set).filter((name) => !bound.has(name)));
    if (act.kind === "pick") bound.add(act.pick.name.text);
  }
  return read;
}

interface Flow {
  readonly reads: string[];
  readonly ways: { readonly to: Node; readonly binds: readonly string[] }[];
}

function flowOf(node: Node): Flow {
  const reads: string[] = [];
  const ways: Flow["ways"] = [];
  const go = ({ to }: Arrow, binds: readonly string[] = []): number => ways.push({ to, binds });
  for (let state = node.state; state; state = state.parent) if (state.among) reads.push(...namesOf(state.among));
  if (node.owner) reads.push(node.owner.hub);
  if (node.owner?.kind === "each") reads.push(node.owner.member);
  if (holdsInterrupts(node)) reads.push(node.region.keeper.text);
  const interrupts = toInterrupts(node);
  if (interrupts) go(interrupts);
  switch (node.kind) {
    case "choice":
      for (const transition of node.transitions) {
        reads.push(...namesRead(transition.event));
        if (transition.trigger?.kind === "when") reads.push(...namesCounted(transition.trigger.tests));
        if (transition.trigger?.kind === "failed") reads.push(...namesOf(transition.trigger.agents));
        const bound = namesBound(transition.event);
        for (const { to } of transition.notices) if (!bound.includes(to)) reads.push(to);
        go(transition, bound);
      }
      break;
    case "call":
      reads.push(...node.invoke.arguments.flatMap(namesOf));
      for (const exit of node.exits.values()) go(exit);
      break;
    case "each":
      reads.push(node.hub, ...namesOf(node.group));
      go(node.dialogue, [node.member]);
      go(node.next, [node.member, ...node.intos]);
      break;
    case "parallel":
      reads.push(node.hub);
      for (const to of node.branches) ways.push({ to, binds: [] });
      break;
    case "end":
      if (node.owner.kind === "each") go(node.owner.next, [node.owner.member, ...node.owner.intos]);
      else for (const { arrow } of node.owner.lines) go(arrow);
      break;
    case "final":
      break;
  }
  return { reads, ways };
}

/** The names that count as read at a node, beside those that the chart reads. */
export type KeptNames = (node: Node) => readonly string[];

/** By node index, the bound names that some path reads before it binds them again. */
export function liveNames(protocol: Protocol, kept?: KeptNames): readonly ReadonlySet<string>[] {
  const roles = new Set(fixedRolesOf(protocol).map(({ name }) => name));
  const live = protocol.nodes.map(() => new Set<string>());
  const sources = protocol.nodes.map((): { from: Node; binds: readonly string[] }[] => []);
  const work: [Node, string][] = [];
  for (const node of protocol.nodes) {
    const { reads, ways } = flowOf(node);
    if (kept) reads.push(...kept(node));
    for (const name of reads) if (!roles.has(name)) work.push([node, name]);
    for (const { to, binds } of ways) sources[to.index]?.push({ from: node, binds });
  }
  for (const [node, name] of work) {
    const names = live[node.index];
    if (!names || names.has(name) || namesLostAt(node).has(name)) continue;
    names.add(name);
    for (const { from, binds } of sources[node.index] ?? []) if (!binds.includes(name)) work.push([from, name]);
  }
  return live;
}
