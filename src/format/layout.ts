// Wadler's pretty printer: a group goes on one line if it fits, and otherwise breaks at each of its own spaces.
import { width } from "../diagnostics/terminal.js";

export type Doc =
  | string
  /** `flat` stands for the line break while the group is whole. */
  | { readonly kind: "space"; readonly flat: string }
  | { readonly kind: "if-broken"; readonly text: string }
  /** Ends the line, unless it has just begun. With `blank`, an empty line follows. */
  | { readonly kind: "newline"; readonly blank?: boolean }
  /** After the code on its line. Nothing may follow it there. */
  | { readonly kind: "remark"; readonly text: string }
  | { readonly kind: "group" | "indent" | "row"; readonly parts: readonly Doc[] };

const COLUMNS = 120;
const INDENT = "  ";

/** What is left of `room` after it, on one line. It stops looking once there is none. */
function roomAfter(doc: Doc, room: number): number {
  if (typeof doc === "string") return doc.includes("\n") ? -1 : room - width(doc);
  if (doc.kind === "space") return room - doc.flat.length;
  if (!("parts" in doc)) return doc.kind === "if-broken" ? room : -1;
  for (const part of doc.parts) if ((room = roomAfter(part, room)) < 0) break;
  return room;
}

export function layOut(root: Doc): string {
  const lines: string[] = [];
  let line = "";
  let depth = 0;
  let closed = false;
  const end = (blank = false): void => {
    if (line !== "") lines.push(line.trimEnd());
    if (blank && lines.at(-1)) lines.push("");
    line = "";
    closed = false;
  };
  const write = (text: string): void => {
    if (closed) end();
    if (line !== "") line += text;
    else if (text.trim() !== "") line = INDENT.repeat(depth) + text.trimStart();
  };
  const remark = (text: string): void => {
    write(` ${text}`);
    closed = true;
  };
  const print = (doc: Doc, flat: boolean): void => {
    if (typeof doc === "string") return doc === "" ? undefined : write(doc);
    if (doc.kind === "space") return flat ? write(doc.flat) : end();
    if (doc.kind === "if-broken") return flat ? undefined : write(doc.text);
    if (doc.kind === "remark") return remark(doc.text);
    if (doc.kind === "newline") return end(doc.blank);
    const column = line === "" || closed ? INDENT.length * depth : line.length;
    const whole = flat || (doc.kind === "group" && roomAfter(doc, COLUMNS - column) >= 0);
    if (doc.kind === "indent") depth++;
    for (const part of doc.parts) print(part, whole);
    if (doc.kind === "indent") depth--;
  };
  print(root, false);
  end();
  return lines.map((text) => `${text}\n`).join("");
}
