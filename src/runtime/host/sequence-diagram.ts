// The log of one agent or several, as a picture.
import { mermaid, type DiagramStep } from "./mermaid.js";
import type { AgentEvent } from "./monitor.js";

const LONGEST_PAYLOAD = 60;

/** An event, with the names of the arrows that it draws or waits for. Both ends give an arrow the same name. */
interface Entry {
  readonly event: AgentEvent;
  readonly arrows: readonly string[];
}

/** Mermaid text. Each agent's events must be in their own order; the logs may be joined in any way, and their clocks may differ. */
export function sequenceDiagram(events: Iterable<AgentEvent>): string {
  const logs = new Map<string, Entry[]>();
  const conversations = new Map<string, number>();
  const counts = new Map<string, number>();
  const sent = new Set<string>();
  for (const event of events) {
    if (!("conversation" in event)) continue;
    const { agent, conversation, type } = event;
    const arrow = (from: string, to: string, message: string): string => {
      const route = JSON.stringify([conversation, from, to, message]);
      const count = (counts.get(type + route) ?? 0) + 1;
      counts.set(type + route, count);
      return route + count;
    };
    const arrows = type === "sent" ? event.to.map((to) => arrow(agent, to, event.message)) : [];
    for (const name of arrows) sent.add(name);
    if (type === "received") arrows.push(arrow(event.from, agent, event.message));
    if (!conversations.has(conversation)) conversations.set(conversation, conversations.size + 1);
    const log = logs.get(agent) ?? [];
    log.push({ event, arrows });
    logs.set(agent, log);
  }

  const steps: DiagramStep[] = [];
  for (const { event, arrows } of merged([...logs.values()], sent)) {
    if (!("conversation" in event) || (event.type === "received" && arrows.some((name) => sent.has(name)))) continue;
    const label = conversations.size > 1 ? `[${conversations.get(event.conversation)}] ` : "";
    for (const step of stepsOf(event)) steps.push({ ...step, text: label + step.text });
  }
  return mermaid([], steps);
}

/** By time, except that no message is received before it is sent. */
function* merged(logs: readonly Entry[][], sent: ReadonlySet<string>): Generator<Entry> {
  const unsent = new Set(sent);
  const waits = ({ event, arrows }: Entry): number =>
    Number(event.type === "received" && arrows.some((name) => unsent.has(name)));
  const stacks = logs.map((log) => log.toReversed());
  for (;;) {
    let first: Entry[] | undefined;
    for (const stack of stacks) {
      const [head, best] = [stack.at(-1), first?.at(-1)];
      if (head && (!best || (waits(head) - waits(best) || head.event.time - best.event.time) < 0)) first = stack;
    }
    const entry = first?.pop();
    if (!entry) return;
    for (const name of entry.arrows) unsent.delete(name);
    yield entry;
  }
}

function stepsOf(event: AgentEvent): DiagramStep[] {
  const { agent } = event;
  switch (event.type) {
    case "sent":
      return event.to.map((to) => ({ from: agent, to, text: event.message + payloadText(event.payload) }));
    case "received":
      return [{ from: event.from, to: agent, text: event.message }];
    case "started":
      return event.from === undefined ? [{ over: agent, text: `starts ${event.protocol} as ${event.role}` }] : [];
    case "ended":
      return [{ over: agent, text: event.final ? `ends in ${event.final}` : "ends" }];
    case "abandoned":
      return [{ over: agent, text: `abandons (${event.reason})` }];
    case "refused":
      return [{ over: agent, text: `refuses ${event.protocol} from ${event.from} (${event.detail})` }];
    case "dropped":
      return [{ over: agent, text: `drops ${event.member}` }];
    case "interrupted":
      return [{ over: agent, text: event.by === agent ? "interrupts" : "is interrupted" }];
    default:
      return [];
  }
}

function payloadText(payload: unknown): string {
  if (payload === undefined) return "";
  const json = JSON.stringify(payload);
  return ` ${json.length > LONGEST_PAYLOAD ? `${json.slice(0, LONGEST_PAYLOAD - 1).toWellFormed()}…` : json}`;
}
