import { inspect, type Inspection } from "../compiler/inspect.js";
import { pad, palette, printable, width, type Palette } from "../diagnostics/terminal.js";
import { printReason } from "../joint/notices.js";
import { checkOne } from "./one-file.js";
import { hasColor, print, printJson, stderr, stdout } from "./output.js";
import { report } from "./report.js";

export interface InspectFlags {
  readonly format: "pretty" | "json";
}

type Inspected = Inspection["protocols"][number];

const termination = { always: "always terminates", possibly: "may terminate", never: "never terminates" };

export async function inspectCommand(file: string, { format }: InspectFlags): Promise<number> {
  const { result, compilation } = await checkOne(file);
  const inspection = compilation ? inspect(compilation) : { protocols: [] };
  const paint = palette(hasColor(stdout));
  if (format === "json") printJson(inspection);
  else if (result.ok && inspection.protocols.length === 0) print("There is no protocol in this file.\n");
  else print(inspection.protocols.map((protocol) => table(protocol, paint) + noticeTable(protocol, paint)).join("\n"));
  report(stderr, result);
  return result.ok ? 0 : 1;
}

function table({ name, terminates, depth, streams, states }: Inspected, paint: Palette): string {
  const column = states.reduce((most, state) => Math.max(most, width(state.name)), "state".length);
  const rows = states.map((state) => {
    const senders = state.reachable ? state.validSenders.join(", ") || "(none)" : paint.warning("(unreachable)");
    return `  ${pad(state.name, column)}  ${senders}\n`;
  });
  const heading = `${paint.strong(name)}: ${termination[terminates]}, call depth ${depth}${streams ? `, streams ${streams.join(", ")}` : ""}`;
  return `${heading}\n  ${paint.faint(`${pad("state", column)}  valid senders`)}\n${rows.join("")}`;
}

function noticeTable({ notices }: Inspected, paint: Palette): string {
  if (notices.length === 0) return "";
  const rows = notices.map((notice) => {
    const { from, to, file, line, because } = notice;
    const place = file === undefined ? `line ${line}` : `${printable(file)}:${line}`;
    return { who: `${from} to ${to}`, place, reason: `${because}: ${printReason(notice)}` };
  });
  const heading = { who: "notice", place: "place", reason: "reason" };
  const column = (key: "who" | "place"): number =>
    rows.reduce((most, row) => Math.max(most, width(row[key])), heading[key].length);
  const [first, second] = [column("who"), column("place")];
  const lineOf = ({ who, place, reason }: typeof heading): string =>
    `${pad(who, first)}  ${pad(place, second)}  ${reason}`;
  return `\n  ${paint.faint(lineOf(heading))}\n${rows.map((row) => `  ${lineOf(row)}\n`).join("")}`;
}
