// Reads an ISPL file into a system, or throws `Malformed` at its first fault.
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Source } from "../../diagnostics/source.js";
import { items, parseAgent, statement, type Draft } from "./agent-grammar.js";
import { parseClaim } from "./formula-grammar.js";
import { declare, find } from "./names.js";
import type { Agent, Claim, Condition, System } from "./system.js";
import { Cursor, Malformed } from "./tokens.js";
import { Typing } from "./typing.js";

export function parseSystem(source: Source): System {
  const cursor = new Cursor(source);
  const section = <T>(name: string, item: () => T): T[] => (cursor.accept(name) ? items(cursor, name, item) : []);
  const agents = parseAgents(cursor);
  const typing = new Typing(agents);
  const warnings: Diagnostic[] = [];

  const propositions = new Map<string, Condition>();
  section("Evaluation", () => {
    const { text, span } = cursor.word("the name of a proposition");
    cursor.expect("if");
    if (propositions.has(text))
      warnings.push({ code: "redefined", span, message: `\`${text}\` is defined again, and this definition counts.` });
    propositions.set(text, typing.condition(statement(cursor)));
  });

  const initialSpan = cursor.peek().span;
  cursor.expect("InitStates");
  const initial = typing.condition(statement(cursor));
  cursor.expect("end", "InitStates");

  const groups = new Map<string, readonly Agent[]>();
  section("Groups", () => {
    const name = cursor.word("the name of a group");
    cursor.expect("=");
    const members = cursor.words("an agent").map((word) => find(agents, word, "agent"));
    if (members.length === 0) throw new Malformed("invalid", name.span, `The group \`${name.text}\` has no agent.`);
    declare(groups, name, "group", members);
    cursor.expect(";");
  });

  const claim = (): Claim => parseClaim(cursor, { agents, groups, propositions });
  const fairness = section("Fairness", claim);
  for (const { logic, span } of fairness)
    if (logic) throw new Malformed("invalid", span, `A fairness constraint cannot be in ${logic}.`);
  cursor.expect("Formulae");
  const claims = items(cursor, "Formulae", claim);
  if (cursor.peek().kind !== "end") cursor.fail("the end of the file");
  return { agents: [...agents.values()], initial, initialSpan, fairness, claims, warnings };
}

function parseAgents(cursor: Cursor): Map<string, Agent> {
  let single = false;
  if (cursor.accept("Semantics")) {
    cursor.expect("=");
    single = cursor.accept("SA") || cursor.accept("SingleAssignment");
    if (!single && !cursor.accept("MA") && !cursor.accept("MultiAssignment"))
      cursor.fail("`MultiAssignment`, `SingleAssignment`, `MA` or `SA`");
    cursor.expect(";");
  }
  const drafts: Draft[] = [];
  cursor.expect("Agent");
  do drafts.push(parseAgent(cursor));
  while (cursor.accept("Agent"));
  const agents = new Map<string, Agent>();
  for (const { name, agent } of drafts) declare(agents, name, "agent", agent);
  const observable = drafts.flatMap((draft) => draft.observable);
  for (const draft of drafts) draft.resolve(agents, observable, single);
  return agents;
}
