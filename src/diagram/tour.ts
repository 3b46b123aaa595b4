// The runs that a page offers: every one of a small cast, as a graph of plain data.
import type { Span } from "../diagnostics/source.js";
import type { Protocol } from "../joint/model.js";
import { regionsOf } from "../joint/regions.js";
import { listOf, only, type Agents } from "../joint/run/agents.js";
import { recipientsOf } from "../joint/run/occurrences.js";
import type { Projection } from "../projection/projection.js";
import { explore, Numbering, StateBudget } from "../verify/explicit/graph.js";
import { Company } from "../verify/protocol/cast.js";
import type { Frame } from "../verify/protocol/frames.js";
import { printMark } from "../verify/protocol/lines.js";
import { actorOf, type Move } from "../verify/protocol/move.js";
import { Question } from "../verify/protocol/question.js";
import { Sights } from "../verify/protocol/sights.js";
import { upTo } from "../verify/protocol/sizes.js";
import { ProtocolSpace } from "../verify/protocol/space.js";
import { lateMembers, type Place } from "../verify/protocol/threads.js";
import type { Step } from "../verify/protocol/world.js";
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
  /** It is an interrupt or a failure, which plain stepping takes only where nothing else can happen. */
  readonly interrupts?: true;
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
      const company = new Company(protocol, upTo(protocol, extraMembers), recursion, budget);
      const question = new Question(protocol, undefined, company);
      const space = new ProtocolSpace({
        protocol,
        company,
        question,
        sights: new Sights(projection),
        recursion,
        budget,
        withMembers: true,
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
  const steps: (readonly Step[])[] = [];
  const { graph, states } = explore(space, budget, (found) => steps.push(found));
  const [frames, events] = [new Numbering<TourFrame>(), new Numbering<TourEvent>()];
  const shown = ({ node, names, depth }: Frame): TourFrame => {
    const regions = regionsOf(node).map(
      ({ state, keeper }) => `${state.name}, kept by ${company.list(names.get(keeper.text) ?? 0n)}`,
    );
    const place = node.kind === "final" ? node.declaration : node.state?.declaration;
    const cast = node.protocol.roles.map(({ name }) => company.list(names.get(name) ?? 0n)).join(", ");
    const text = `${node.protocol.declaration.name.text}(${cast}) ${node.named || node.kind === "final" ? "in" : "within"} ${place?.name.text ?? "a transition"}`;
    return {
      text: regions.length > 0 ? `${text} (region ${regions.join("; ")})` : text,
      depth,
      element: place && elementAt(place.name.span),
    };
  };
  const tourStates = states.map(({ thread }, state) => ({
    frames: (thread ? callsOf(thread, 0) : []).map(shown).map((frame) => frames.of(JSON.stringify(frame), frame)),
    ways: (steps[state] ?? []).flatMap(({ move, line, sent = [] }, index) => {
      const step = line();
      if (!move || !step) return [];
      const marks = sent.map((mark): [string, string] => [
        company.name(mark.to),
        `gets ${printMark(mark).replaceAll("`", "")}`,
      ]);
      const aside = move.interruption || move.kind === "lost" ? ({ interrupts: true } as const) : {};
      const event = {
        ...aside,
        text: step.text,
        depth: step.depth,
        element: elementAt(step.span),
        seen: [...seenOf(move, company), ...marks],
      };
      return [[events.of(JSON.stringify(event), event), graph.targets[state]?.[index] ?? state] as const];
    }),
  }));
  const starts = graph.initial.map((state) => {
    const cast = [...(states[state]?.cast ?? [])].map(([role, agents]) => `${role} = ${company.list(agents)}`);
    return {
      state,
      label: cast.filter((pair) => new Set(pair.split(" = ")).size > 1).join(", ") || "one agent for each role",
    };
  });
  return { agents: company.names, starts, states: tourStates, frames: frames.values, events: events.values };
}

/** The open calls from that depth on, each before those within it. */
function callsOf({ frame, threads }: Place, depth: number): Frame[] {
  const own: Frame[] = [];
  for (let call: Frame | undefined = frame; call && call.depth >= depth; call = call.caller) own.unshift(call);
  return [...own, ...threads.flatMap((thread) => callsOf(thread, frame.depth + 1))];
}

function seenOf(move: Move, company: Company): [string, string][] {
  const actor = company.name(actorOf(move));
  const drops = (members: Agents): [string, string][] =>
    members === 0n
      ? []
      : [
          [actor, `drops ${company.list(members)}`],
          ...listOf(members).map((member): [string, string] => [company.name(member), "is dropped"]),
        ];
  if (move.kind === "join") return [[actor, "ends its dialogues"]];
  if (!("occurrence" in move)) return drops(lateMembers(move.site.thread));
  const { transition, sends, picks, notices, dropped } = move.occurrence;
  const own = [
    ...picks.map(([name, agents]) => `picks ${company.list(agents)} as ${name}`),
    ...transition.event.acts.flatMap((act) => (act.kind === "decides" ? [`decides ${act.word}`] : [])),
    ...sends.map(({ act, to }) => `sends ${act.message.name} to ${company.list(to)}`),
    ...notices.flatMap(({ notice, to }) => (to === 0n ? [] : `sends notice ${notice.label} to ${company.list(to)}`)),
  ];
  if (move.kind === "lost") return [[actor, `${own.join(" and ")}, and fails`]];
  const sent = [
    ...sends.map(({ act, to }) => ({ name: act.message.name, to })),
    ...notices.map(({ notice, to }) => ({ name: `notice ${notice.label}`, to })),
  ];
  const received = listOf(recipientsOf(move.occurrence)).map((agent): [string, string] => {
    const got = sent.filter(({ to }) => (to & only(agent)) !== 0n).map(({ name }) => name);
    return [company.name(agent), `gets ${got.join(" and ")} from ${actor}`];
  });
  return own.length > 0 ? [...drops(dropped), [actor, own.join(" and ")], ...received] : [];
}
