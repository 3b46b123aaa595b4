import type { Inspection } from "../compiler/inspect.js";
import { printList } from "../joint/print.js";
import type * as tree from "../syntax/tree.js";
import type { Mention } from "./mentions.js";

/** Markdown. The inspection may be of an earlier text, as a broken file has none. */
export function hoverText(target: Mention, inspection: Inspection | undefined): string {
  const { word, space, within, declares = word } = target;
  const signature = signatureOf(target);
  const fence = "`".repeat(Math.max(3, ...(signature.match(/`+/g) ?? []).map(({ length }) => length + 1)));
  const parts = [`${fence}psc\n${signature}\n${fence}`];
  if ("doc" in declares && declares.doc) parts.push(declares.doc.replace(/[\\`*_[\]<>&#!|~]/g, "\\$&"));
  if ("stream" in declares && declares.stream)
    parts.push("Streamed: its sender can go on to the same recipients before they have acknowledged it.");
  if ("endless" in declares && declares.endless)
    parts.push("Endless: a run that gets here is meant to go on for ever.");
  if ("body" in declares) parts.push(...regionText(declares));
  if ("late" in declares && declares.late)
    parts.push("Late: `start` does not take it. `new` names its agents, and the next `new` replaces them.");
  const protocol = inspection?.protocols.find(({ name }) => name === (within?.name ?? word).text);
  const state = space === "state" ? protocol?.states.find(({ name }) => name === word.text) : undefined;
  const senders = state?.validSenders.map((name) => `\`${name}\``).join(", ") || "none";
  if (state) parts.push(state.reachable ? `Valid senders: ${senders}` : "No run reaches this state.");
  if (space === "protocol" && protocol)
    parts.push(
      `Terminates: ${protocol.terminates}. Call depth: ${protocol.depth}.${protocol.notices.length > 0 ? ` Notices: ${protocol.notices.length}.` : ""}`,
    );
  return parts.join("\n\n");
}

function regionText({ keeper, body }: tree.State): string[] {
  const interrupts = body.kind === "choice" ? body.interrupts : [];
  const senders = [...new Set(interrupts.flatMap(({ events: [first] }) => first?.sender.text ?? []))];
  if (senders.length === 0) return [];
  const keeps = keeper?.text ?? (senders.length === 1 ? senders[0] : undefined);
  return [
    `A region${keeps ? `, kept by \`${keeps}\`` : ""}: ${printList(senders, "or")} can interrupt it at any point.`,
  ];
}

function signatureOf({ word, space, declares = word }: Mention): string {
  const written = ({ span }: Pick<typeof word, "span">): string => span.source.text.slice(span.start, span.end);
  if ("roles" in declares)
    return `${declares.kind} ${word.text}(${declares.roles.map(written).join(", ")})${declares.notices ? " with notices" : ""}`;
  if ("body" in declares)
    return `${declares.initial ? "initial " : ""}${declares.endless ? "endless " : ""}state ${word.text}${declares.among ? ` among ${written(declares.among)}` : ""}${declares.keeper ? ` with ${declares.keeper.text}` : ""}`;
  if (space === "agent") return `${written(declares)} // ${"service" in declares ? "a role" : "a bound name"}`;
  return space === "state" ? `final ${word.text}` : written(declares);
}
