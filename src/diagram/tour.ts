// The runs that a page offers: every one of a small cast, as a graph of plain data.
import type { Span } from "../diagnostics/source.js";
import type { Protocol } from "../joint/model.js";
import type { Projection } from "../projection/projection.js";
import { explore, StateBudget } from "../verify/explicit/graph.js";
import { listOf } from "../verify/protocol/agents.js";
import { Company } from "../verify/protocol/cast.js";
import type { Frame } from "../verify/protocol/frames.js";
import type { Move } from "../verify/protocol/moves.js";
import { Question } from "../verify/protocol/question.js";
import { Sights } from "../verify/protocol/sights.js";
import { ProtocolSpace } from "../verify/protocol/space.js";
import { asExhausted, Watch } from "../verify/watch.js";

export interface Tour {
  readonly agents: readonly string[];
  readonly starts: readonly { readonly label: string; readonly state: number }[];
  /** With no frames, a state lies past the bound on recursion. `ways` pairs an index in `events` with the next state. */
  readonly states: readonly {
    readonly frames: readonly number[];
    readonly ways: readonly (readonly [number, number])[];
  }[];
  readonly frames: readonly TourFrame[];
  readonly events: readonly TourEvent[];
}

interface TourFrame {
  readonly text: string;
  readonly depth: number;
  readonly element: string | undefined;
}

interface TourEvent extends TourFrame {
  /** By agent, what it sees of the event. */
  readonly seen: readonly (readonly [string, string])[];
}

const MAX_STATES = 12_000;
/** As extra members and recursion, from the richest to the plainest. */
const STAGES = [
  [2, 3],
  [1, 3],
  [1, 2],
  [0, 2],
  [0, 1],
] as const;

/** Undefined if even the least cast has too many states. */
export function tourOf(
  protocol: Protocol,
  projection: Projection,
  elementAt: (span: Span) => string | undefined,
): Tour | undefined {
  for (const [extraMembers, recursion] of STAGES) {
    const budget = new StateBudget(MAX_STATES, new Watch());
    try {
      const company = new Company(protocol, extraMembers, budget);
      const question = new Question(undefined, company);
      const space = new ProtocolSpace({
        protocol,
        company,
        question,
        sights: new Sights(projection),
        recursion,
        descends: false,
        budget,
      });
      return written(space, budget, company, elementAt);
    } catch (error) {
      // A limit, so the next stage is tried. Anything else is thrown on.
      asExhausted(error);
    }
  }
  return undefined;
}

function written(
  space: ProtocolSpace,
  budget: StateBudget,
  company: Company,
  elementAt: (span: Span) => string | undefined,
): Tour {
  const { graph, states } = explore(space, budget);
  const tables = { frames: new Map<string, number>(), events: new Map<string, number>() };
  const indexIn = (table: Map<string, number>, value: TourFrame | TourEvent): number => {
    const key = JSON.stringify(value);
    return table.get(key) ?? table.set(key, table.size).size - 1;
  };
  const framesOf = ({ node, names, callee, threads }: Frame, depth: number, isThread = false): TourFrame[] => {
    const place = node.kind === "final" ? node.declaration : node.state?.declaration;
    const cast = node.protocol.roles.map(({ name }) => company.list(names.get(name) ?? 0n)).join(", ");
    const text = `${node.protocol.name}(${cast}) ${node.named || node.kind === "final" ? "in" : "within"} ${place?.name.text ?? "a transition"}`;
    const own = isThread ? [] : [{ text, depth, element: place && elementAt(place.name.span) }];
    return [
      ...own,
      ...(callee ? framesOf(callee, depth + 1) : threads.flatMap(({ frame }) => framesOf(frame, depth, true))),
    ];
  };
  const tourStates = states.map((world, state) => ({
    frames: (world.thread ? framesOf(world.thread.frame, 0) : []).map((frame) => indexIn(tables.frames, frame)),
    ways: space.steps(world).flatMap(({ move, line }, index) => {
      const step = line();
      if (!move || !step) return [];
      const event = { text: step.text, depth: step.depth, element: elementAt(step.span), seen: seenOf(move, company) };
      return [[indexIn(tables.events, event), graph.targets[state]?.[index] ?? state] as const];
    }),
  }));
  const starts = graph.initial.map((state) => {
    const cast = [...(states[state]?.cast ?? [])].map(([role, agents]) => `${role} = ${company.list(agents)}`);
    return {
      state,
      label: cast.filter((pair) => new Set(pair.split(" = ")).size > 1).join(", ") || "one agent for each role",
    };
  });
  const values = <T>(table: Map<string, number>): T[] => [...table.keys()].map((key) => JSON.parse(key) as T);
  return {
    agents: company.names,
    starts,
    states: tourStates,
    frames: values(tables.frames),
    events: values(tables.events),
  };
}

function seenOf(move: Move, company: Company): [string, string][] {
  if (move.kind !== "event") {
    const late = move.site.frame.threads.filter(({ frame, stalled }) => stalled || frame.node.kind !== "end");
    const members = late.reduce((all, thread) => all | thread.members, 0n);
    const hub = move.kind === "deadline" ? company.list(move.site.frame.names.get(move.node.hub) ?? 0n) : "";
    return [
      [hub, `drops ${company.list(members)}`],
      ...listOf(members).map((member): [string, string] => [company.name(member), "is dropped"]),
    ];
  }
  const { transition, sender, sends, picks } = move.occurrence;
  const own = [
    ...picks.map(([name, agents]) => `picks ${company.list(agents)} as ${name}`),
    ...transition.event.acts.flatMap((act) => (act.kind === "decides" ? [`decides ${act.word}`] : [])),
    ...sends.map(({ act, to }) => `sends ${act.message.name} to ${company.list(to)}`),
  ];
  const from = company.name(sender);
  const received = sends.flatMap(({ act, to }) =>
    listOf(to).map((agent): [string, string] => [company.name(agent), `gets ${act.message.name} from ${from}`]),
  );
  return [[from, own.join(" and ")], ...received];
}
