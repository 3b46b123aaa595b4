// A simulated conversation, for people to read.
import type { Simulation } from "../compiler/simulate.js";
import { counted, pad, printable, width, type Palette } from "../diagnostics/terminal.js";
import { mermaid, type DiagramStep } from "../runtime/host/mermaid.js";

type Event = Simulation["events"][number];

const longestPayload = 60;

export function transcript(simulation: Simulation, paint: Palette): string {
  const { protocol, cast, events, notices, datagrams } = simulation;
  const roles = Object.entries(cast).map(([role, agents]) => `${role} = ${list(agents)}`);
  const column = events.reduce((most, event) => Math.max(most, width(event.from)), 0);
  const digits = String(events.length).length;
  const lines = events.map((event, index) => {
    const sends = event.sends.map(({ message, to, payload }) => {
      return `${paint.accent(message)}${paint.faint(payloadText(payload))} to ${list(to)}`;
    });
    const acts = [...localActs(event), ...sends].join(" and ");
    const kind = event.interrupts ? `${paint.strong("interrupts:")} ` : "";
    return `  ${String(index + 1).padStart(digits)}. ${pad(event.from, column)}  ${kind}${acts}\n`;
  });
  for (const { after, agent, text } of mishaps(simulation).reverse())
    lines.splice(after, 0, `${" ".repeat(digits + 4)}${paint.faint(`(${agent} ${text})`)}\n`);
  const added = notices > 0 ? ` and ${counted(notices, "notice")}` : "";
  const traffic = `${counted(events.length, "event")}${added}; ${counted(datagrams.sent, "datagram")}, ${datagrams.lost} lost.`;
  const spared = simulation.crashed === null ? " Nobody crashed: the point for that never came." : "";
  const ending = paint.strong(printable(outcome(simulation))) + spared;
  return `${paint.strong(protocol)}(${roles.join(", ")})\n\n${lines.join("")}\n${ending}\n${traffic}\n`;
}

export function sequenceDiagram(simulation: Simulation): string {
  const steps = simulation.events.map((event): DiagramStep[] => [
    ...(event.interrupts ? [{ over: event.from, text: "interrupts" }] : []),
    ...localActs(event).map((text) => ({ over: event.from, text })),
    ...event.sends.flatMap(({ message, to }) => to.map((agent) => ({ from: event.from, to: agent, text: message }))),
  ]);
  for (const { after, agent, text } of mishaps(simulation).reverse()) steps.splice(after, 0, [{ over: agent, text }]);
  return mermaid(Object.values(simulation.cast).flat(), [...steps.flat(), { text: outcome(simulation) }]);
}

/** What has befallen agents between the events, in order. */
function mishaps({
  crashed,
  crashedAfter = 0,
  drops = [],
}: Simulation): { after: number; agent: string; text: string }[] {
  return [
    ...(crashed ? [{ after: crashedAfter, agent: crashed, text: "crashes" }] : []),
    ...drops.map(({ agent, by, events }) => ({ after: events, agent: by, text: `drops ${agent}` })),
  ].sort((a, b) => a.after - b.after);
}

function localActs({ decides = [], picks = {} }: Event): string[] {
  return [
    ...decides.map((word) => `decides ${word}`),
    ...Object.entries(picks).map(([name, agents]) => `picks ${name} = ${list(agents)}`),
  ];
}

function outcome({ final, abandoned, stuck }: Simulation): string {
  if (abandoned !== undefined) return `Abandoned: ${abandoned}`;
  if (stuck !== undefined) return `Stuck: ${stuck}`;
  return final === null ? "Cut off by --max-events." : `Ended in ${final}.`;
}

function list(agents: readonly string[]): string {
  return agents.length === 1 ? agents.join("") : `{${agents.join(", ")}}`;
}

function payloadText(payload: unknown): string {
  const json = JSON.stringify(payload ?? {});
  if (json === "{}") return "";
  return ` ${printable(json.length > longestPayload ? `${json.slice(0, longestPayload - 1).toWellFormed()}…` : json)}`;
}
