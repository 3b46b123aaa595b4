// One agent in two places that must be kept apart.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { holdsInterrupts } from "../joint/graph.js";
import type { AgentSet, CallNode, ChoiceNode, EachNode, Event, ParallelNode, Region } from "../joint/model.js";
import { printInvoke } from "../joint/print.js";
import { contains, printSet, setOf } from "../joint/sets.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";
import { describeAgent, narrow } from "./set-wording.js";

type Words = Omit<Diagnostic, "code" | "runs">;

export function* overlap(analysis: Analysis): Iterable<Diagnostic> {
  const reported = new Set<Event>();
  for (const node of analysis.reachability.reached) {
    let found: readonly Words[] = [];
    // A hub in its own group overlaps in every part of the dialogue, for that one reason.
    if (node.owner?.kind === "each" && hubInGroup(node.owner, analysis).length > 0) continue;
    if (node.kind === "choice") found = sends(node, analysis, reported);
    else if (node.kind === "call") found = callArguments(node, analysis);
    else if (node.kind === "each") found = hubInGroup(node, analysis);
    else if (node.kind === "parallel") found = sharedByCalls(node, analysis);
    if (holdsInterrupts(node)) found = [...found, ...failures(node, node.region, analysis)];
    for (const words of found) yield { code: "overlap", runs: [runTo(analysis, node)], ...words };
  }
}

function sends(node: ChoiceNode, { seats }: Analysis, reported: Set<Event>): Words[] {
  return node.transitions.flatMap((transition): Words[] => {
    const { event } = transition;
    if (reported.has(event) || event.acts.filter(({ kind }) => kind === "send").length < 2) return [];
    for (const seat of seats.at(node)) {
      for (const { receives } of seats.forks(transition, seat)) {
        const [first, second] = receives.map((index) => event.acts[index]);
        if (first?.kind !== "send" || second?.kind !== "send") continue;
        reported.add(event);
        const picked = event.acts[(receives[1] ?? 0) - 1];
        const pick = picked?.kind === "pick" && picked.addressed ? picked.pick : undefined;
        return [
          {
            span: second.span,
            message: `${describeAgent(node, seat.role)} can get both \`${first.message.name}\` and \`${second.message.name}\` in one event.`,
            related: [{ span: first.span, message: "the other send" }],
            ...(pick?.from
              ? narrow(pick.from, first.to, node, sendsAdvice)
              : apart(first.to, second.to, node, sendsAdvice)),
          },
        ];
      }
    }
    return [];
  });
}

const sendsAdvice = "An event gives each agent at most one message; `then` sends a second.";

/** Takes a single agent out of the other set, whichever comes first. */
function apart(first: AgentSet, second: AgentSet, node: ChoiceNode | CallNode, advice: string) {
  const single = second.kind === "name" && node.names.get(second.name.text) === "one";
  return single ? narrow(first, second, node, advice) : narrow(second, first, node, advice);
}

function failures(node: ChoiceNode, { keeper, state }: Region, { seats }: Analysis): Words[] {
  const sets = node.transitions.flatMap(({ trigger }) => (trigger?.kind === "failed" ? [trigger.agents] : []));
  return sets.flatMap((set, index): Words[] => {
    const members = seats.at(node).filter(({ names }) => contains(set, names));
    if (members.some(({ names }) => names.has(keeper.text))) {
      return [
        {
          span: set.span,
          message: `\`${printSet(set)}\` can hold \`${keeper.text}\`, but as the keeper of \`${state.name}\` it cannot handle its own failure.`,
          related: [{ span: keeper.span, message: "the keeper" }],
          ...narrow(set, setOf(keeper), node, "A keeper handles only the failures of others."),
        },
      ];
    }
    for (const { role, names } of members) {
      const first = sets.slice(0, index).find((earlier) => contains(earlier, names));
      if (!first) continue;
      return [
        {
          span: set.span,
          message: `${describeAgent(node, role)} can be in two \`failed\` sets of \`${state.name}\`.`,
          related: [{ span: first.span, message: "the other set" }],
          ...apart(first, set, node, "A region has at most one interrupt for the failure of each agent."),
        },
      ];
    }
    return [];
  });
}

function callArguments(node: CallNode, { seats }: Analysis): Words[] {
  const sets = node.invoke.arguments;
  for (const seat of seats.at(node)) {
    const [first, second] = sets.filter((set) => contains(set, seat.names));
    if (!first || !second) continue;
    const [one, other] = [first, second].map((set) => node.callee.roles[sets.indexOf(set)]?.name);
    return [
      {
        span: second.span,
        message: `${describeAgent(node, seat.role)} can play both \`${one}\` and \`${other}\` in this call of \`${node.callee.name}\`.`,
        related: [{ span: first.span, message: `this plays \`${one}\`` }],
        ...apart(first, second, node, "No agent may be in two arguments of a call."),
      },
    ];
  }
  return [];
}

function hubInGroup(node: EachNode, { seats }: Analysis): Words[] {
  const { hub } = node.declaration;
  if (!seats.at(node).some(({ names }) => names.has(node.hub) && contains(node.group, names))) return [];
  return [
    {
      span: node.group.span,
      message: `The hub \`${node.hub}\` can be in \`${printSet(node.group)}\`, and would hold a dialogue with itself.`,
      related: [{ span: hub.span, message: "the hub" }],
      ...narrow(node.group, { kind: "name", name: hub, span: hub.span }, node, "A hub is not one of its members."),
    },
  ];
}

function sharedByCalls(node: ParallelNode, { seats }: Analysis): Words[] {
  const { invokes } = node.declaration;
  for (const { role, names } of seats.at(node)) {
    const places = invokes.map((invoke) => invoke.arguments.find((set) => contains(set, names)));
    const [first, second] = places.filter((set) => set !== undefined);
    const without = invokes[places.indexOf(undefined)];
    if (names.has(node.hub) && without) {
      return [
        {
          span: without.span,
          message: `Parallel calls must share exactly their hub, but \`${printInvoke(without)}\` can leave \`${node.hub}\` out.`,
          help: `Pass \`${node.hub}\` to it whatever else is taken away.`,
        },
      ];
    }
    if (names.has(node.hub) || !first || !second) continue;
    return [
      {
        span: second.span,
        message: `${describeAgent(node, role)} can be in two of these parallel calls, which may share only their hub \`${node.hub}\`.`,
        related: [{ span: first.span, message: "it can be in this argument too" }],
        help: "Give each call its own agents, or make the calls one after another.",
      },
    ];
  }
  return [];
}
