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
  else
    print(
      inspection.protocols
        .map((protocol) => table(protocol, paint) + regionTable(protocol, paint) + noticeTable(protocol, paint))
        .join("\n"),
    );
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

type Row = readonly [string, string, string];

function regionTable({ regions = [] }: Inspected, paint: Palette): string {
  const rows = regions.flatMap(({ state, keeper, interrupts }) =>
    interrupts.map((text, index): Row => (index === 0 ? [state, keeper, text] : ["", "", text])),
  );
  return columns(["region", "keeper", "interrupts"], rows, paint);
}

function noticeTable({ notices }: Inspected, paint: Palette): string {
  const rows = notices.map((notice): Row => {
    const { from, to, file, line, because } = notice;
    const place = file === undefined ? `line ${line}` : `${printable(file)}:${line}`;
    return [`${from} to ${to}`, place, `${because}: ${printReason(notice)}`];
  });
  return columns(["notice", "place", "reason"], rows, paint);
}

/** Empty if there are no rows. */
function columns(heading: Row, rows: readonly Row[], paint: Palette): string {
  if (rows.length === 0) return "";
  const column = (index: 0 | 1): number =>
    rows.reduce((most, row) => Math.max(most, width(row[index])), heading[index].length);
  const [first, second] = [column(0), column(1)];
  const lineOf = (row: Row): string => `${pad(row[0], first)}  ${pad(row[1], second)}  ${row[2]}`;
  return `\n  ${paint.faint(lineOf(heading))}\n${rows.map((row) => `  ${lineOf(row)}\n`).join("")}`;
}
