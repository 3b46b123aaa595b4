// The runs of one cast with every package on its way written out, and a window for streamed messages.
import type { File } from "../../src/syntax/tree.js";
import { noticesOf, occurrences, type Agent, type Occurrence } from "./events.js";
import type { Graph, Node } from "./explore.js";
import { hubOf, sidesOf, type Frame } from "./frame.js";
import { setText, sorted, terms } from "./notation.js";
import type { Arrival, Move } from "./semantics.js";

/** What one recipient owes for one event. First the event travels, and then its acknowledgement. */
interface Debt {
  readonly sender: Agent;
  readonly recipient: Agent;
  /** Until it has arrived. */
  readonly event: { readonly message: string | undefined; readonly sight: string } | undefined;
  readonly answer: string;
  /** The sides that lead to the floor which waits for it, if one does. */
  readonly floor: string | undefined;
  readonly passes: boolean;
}

interface State {
  readonly node: Node;
  /** Each pair's are in the order sent. */
  readonly debts: readonly Debt[];
  /** By floor, if its latest event was streamed: the sender and the recipients. */
  readonly streams: Readonly<Record<string, string>>;
}

export interface Flight {
  readonly frame: Frame;
  readonly edges: {
    /** Absent where a package arrives. */
    readonly move?: Move;
    readonly task: string;
    readonly got?: string;
    readonly seer: Agent;
    readonly sight: string;
    readonly to: Flight | undefined;
  }[];
}

const floorOf = (sides: Move["sides"]) => sides.map(({ hub, members }) => `${hub}:${members.join()}/`).join("");
const pairOf = ({ sender, recipient }: Debt) => `${sender}>${recipient}`;

function sendsOf({ step, recipients }: Occurrence) {
  return step.event.acts.flatMap((act, at) => (act.kind === "send" ? [{ act, to: recipients[at]! }] : []));
}

/** Whether the agent could move next on the floor at the end of `sides`. */
function acts(agent: Agent, frame: Frame, sides: Move["sides"]): boolean {
  const { place, names, children } = frame;
  const hub = hubOf(place, names);
  if (hub === undefined && children[0]) return acts(agent, children[0], sides);
  if (hub === undefined) return "steps" in place && occurrences(place, names).some(({ sender }) => sender === agent);
  const index = sidesOf(place, names).findIndex((side) => floorOf([side]) === floorOf(sides.slice(0, 1)));
  if (index < 0) return hub === agent || children.some((child) => acts(agent, child, []));
  const child = children[index]!;
  return child.place.kind === "final" ? hub === agent : acts(agent, child, sides.slice(1));
}

/** Undefined if there are more than `most`. Deadlines are not covered, nor what agents are told of groups and calls. */
export function flights(file: File, graph: Graph, window: number, most: number): Flight[] | undefined {
  const streamed = [file, ...file.protocols].flatMap(({ messages }) => messages.filter(({ stream }) => stream));
  const numbers = new Map(graph.nodes.map((node, number) => [node, number]));
  const found = new Map<string, { state: State; flight: Flight }>();

  function flightOf(node: Node, all: readonly Debt[], streams: State["streams"]): Flight {
    const debts = all.toSorted((a, b) => pairOf(a).localeCompare(pairOf(b)));
    const key = JSON.stringify([numbers.get(node), debts, Object.entries(streams).map(String).toSorted()]);
    if (!found.has(key)) found.set(key, { state: { node, debts, streams }, flight: { frame: node.frame, edges: [] } });
    return found.get(key)!.flight;
  }

  const audienceOf = (occurrence: Occurrence) => {
    const [send, other] = sendsOf(occurrence);
    if (occurrence.step.notices.length > 0) return undefined;
    return send && !other && send.to.length > 0 ? `${occurrence.sender}>${sorted(send.to).join()}` : undefined;
  };

  function mayHappen({ debts, streams }: State, { sides, occurrence }: Move): boolean {
    const floor = floorOf(sides);
    const awaited = debts.filter((debt) => debt.floor !== undefined && floor.startsWith(debt.floor));
    if (awaited.length === 0) return true;
    if (!streams[floor] || streams[floor] !== audienceOf(occurrence!)) return false;
    return awaited.every((debt) => awaited.filter(({ recipient }) => recipient === debt.recipient).length < window);
  }

  /** Whatever an agent sends says all that its acknowledgements would have, unless a floor waits for those. */
  const carried = (debts: readonly Debt[], from: Agent, to: Agent) =>
    debts.filter((debt) => debt.event || debt.floor !== undefined || debt.recipient !== from || debt.sender !== to);

  function happen({ debts, streams }: State, move: Move, to: Node): Flight {
    const occurrence = move.occurrence!;
    const { sender, step } = occurrence;
    const floor = floorOf(move.sides);
    const sends = sendsOf(occurrence);
    const arrivals = move.consequences.filter((one): one is Arrival => one.kind === "arrival");
    const depth = Math.min(move.sides.length, ...arrivals.map(({ sides }) => sides.length));
    const heir = floorOf(move.sides.slice(0, depth));
    const isJoin = depth < move.sides.length;
    const splits = arrivals.some(({ place, names }) => hubOf(place, names) !== undefined);
    const isNext = (agent: Agent) => (isJoin ? agent === move.sides.at(-1)!.hub : acts(agent, to.frame, move.sides));
    const passes = move.involved.length === 2 && !isNext(sender);

    let owed = debts.map((debt) => (passes && debt.floor === floor ? { ...debt, floor: undefined } : debt));
    for (const recipient of move.involved.filter((agent) => agent !== sender)) {
      const act = sends.find(({ to }) => to.includes(recipient))?.act;
      const names = !act || act.to.kind === "pick" ? [] : sorted(terms(act.to).map(setText));
      const notices = noticesOf(occurrence).flatMap(({ to: name, label, agents }) =>
        agents.includes(recipient) ? `${name} ${label}` : [],
      );
      const sight = `${step.target.place.chart.shownAs} ${step.event.sender.text} ${act?.message.text} ${names.join()} ${notices.join()} ${passes}`;
      const event = { message: act?.message.text, sight };
      const answer = String(!passes && isNext(recipient));
      owed = [...carried(owed, sender, recipient), { sender, recipient, event, answer, floor, passes }];
    }
    if (isJoin) owed = owed.map((debt) => (debt.floor?.startsWith(heir) ? { ...debt, floor: heir } : debt));

    const others = Object.entries(streams).filter(([at]) => !at.startsWith(heir));
    const audience = audienceOf(occurrence);
    const isStreamed = streamed.some(({ name }) => name.text === sends[0]?.act.message.text);
    const goesOn = audience && isStreamed && !passes && !isJoin && !splits;
    return flightOf(to, owed, Object.fromEntries(goesOn ? [...others, [floor, audience]] : others));
  }

  flightOf(graph.nodes[0]!, [], {});
  for (const { state, flight } of found.values()) {
    if (found.size > most) return undefined;
    const { node, debts, streams } = state;
    for (const { move, to } of node.edges.filter((edge) => mayHappen(state, edge.move))) {
      const { step, recipients } = move.occurrence!;
      const sight = `${step.target.place.chart.shownAs} ${step.text} ${sorted(recipients.flat()).join()} ${JSON.stringify(step.notices)}`;
      flight.edges.push({
        move,
        task: floorOf(move.sides),
        seer: move.actor,
        sight,
        to: to && happen(state, move, to),
      });
    }
    for (const debt of debts) {
      const { sender, recipient, event, answer, passes } = debt;
      const same = debts.filter((other) => pairOf(other) === pairOf(debt));
      if (same.find((other) => !other.event === !event) !== debt) continue;
      if (!event) {
        const to = flightOf(node, debts.toSpliced(debts.indexOf(debt), 1), streams);
        const sight = `${recipient} has all but ${same.length - 1}: ${answer}`;
        flight.edges.push({ task: `${recipient}>${sender}`, seer: sender, sight, to });
      } else {
        const arrived = { ...debt, event: undefined, floor: passes ? undefined : debt.floor, passes: false };
        const owed = carried(debts, recipient, sender).map((other) => (other === debt ? arrived : other));
        const to = flightOf(node, owed, streams);
        flight.edges.push({
          task: pairOf(debt),
          got: event.message && `${recipient} got ${event.message}`,
          seer: recipient,
          sight: event.sight,
          to,
        });
      }
    }
  }
  return [...found.values()].map(({ flight }) => flight);
}
