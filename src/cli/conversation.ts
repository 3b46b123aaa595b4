// A simulated conversation, for people to read.
import type { Simulation } from "../compiler/simulate.js";
import { counted, pad, printable, width, type Palette } from "../diagnostics/terminal.js";

type Event = Simulation["events"][number];

const longestPayload = 60;

export function transcript(simulation: Simulation, paint: Palette): string {
  const { protocol, cast, events, datagrams } = simulation;
  const roles = Object.entries(cast).map(([role, agents]) => `${role} = ${list(agents)}`);
  const column = events.reduce((most, event) => Math.max(most, width(event.from)), 0);
  const digits = String(events.length).length;
  const lines = events.map((event, index) => {
    const sends = event.sends.map(({ message, to, payload }) => {
      return `${paint.accent(message)}${paint.faint(payloadText(payload))} to ${list(to)}`;
    });
    const acts = [...localActs(event), ...sends].join(" and ");
    return `  ${String(index + 1).padStart(digits)}. ${pad(event.from, column)}  ${acts}\n`;
  });
  const traffic = `${counted(events.length, "event")}; ${counted(datagrams.sent, "datagram")}, ${datagrams.lost} lost.`;
  const ending = paint.strong(printable(outcome(simulation)));
  return `${paint.strong(protocol)}(${roles.join(", ")})\n\n${lines.join("")}\n${ending}\n${traffic}\n`;
}

export function sequenceDiagram(simulation: Simulation): string {
  // An agent may be called `end` or `loop`, so its name is only ever a label.
  const agents = Object.values(simulation.cast).flat();
  const ids = new Map(agents.map((agent, index) => [agent, `p${index + 1}`]));
  const lines = agents.map((agent) => `participant ${ids.get(agent)} as ${mermaidText(agent)}`);
  for (const event of simulation.events) {
    const from = ids.get(event.from);
    for (const act of localActs(event)) lines.push(`Note over ${from}: ${mermaidText(act)}`);
    for (const { message, to } of event.sends) {
      for (const agent of to) lines.push(`${from}->>${ids.get(agent)}: ${mermaidText(message)}`);
    }
  }
  lines.push(`Note over p1${agents.length > 1 ? `,p${agents.length}` : ""}: ${mermaidText(outcome(simulation))}`);
  return `sequenceDiagram\n${lines.map((line) => `  ${line}\n`).join("")}`;
}

function localActs({ decides = [], picks = {} }: Event): string[] {
  return [
    ...decides.map((word) => `decides ${word}`),
    ...Object.entries(picks).map(([name, agents]) => `picks ${name} = ${list(agents)}`),
  ];
}

function outcome({ final, abandoned }: Simulation): string {
  if (abandoned !== undefined) return `Abandoned: ${abandoned}`;
  return final === null ? "Cut off at the limit on events." : `Ended in ${final}.`;
}

function list(agents: readonly string[]): string {
  return agents.length === 1 ? agents.join("") : `{${agents.join(", ")}}`;
}

function payloadText(payload: unknown): string {
  const json = JSON.stringify(payload ?? {});
  if (json === "{}") return "";
  return ` ${printable(json.length > longestPayload ? `${json.slice(0, longestPayload - 1).toWellFormed()}…` : json)}`;
}

function mermaidText(text: string): string {
  return printable(text).replace(/[#;:<>&%"`$\\]/g, (char) => `#${char.charCodeAt(0)};`);
}
