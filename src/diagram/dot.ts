// A chart in Graphviz's language, and as the SVG that Graphviz makes of it.
import { printable } from "../diagnostics/terminal.js";
import { colorOf, isWithin, labelOf, type Arrow, type Box, type Chart, type Element } from "./chart.js";

const INK = "#37474f";
const shapes: Record<Box["kind"], string> = {
  protocol: 'style="rounded" labeljust=l fontsize=16',
  composite: 'style="rounded,filled" fillcolor="#f5f7f8" labeljust=l fontsize=13',
  state: 'fillcolor="#e3f2fd"',
  call: 'fillcolor="#fff8e1"',
  final: 'fillcolor="#e8f5e9" peripheries=2',
  start: `shape=point width=0.13 fillcolor="${INK}"`,
  any: 'style="rounded,dashed"',
};

/** Graphviz reads entities and backslash escapes in a label. */
function quoted(lines: readonly string[]): string {
  const escaped = (line: string): string =>
    printable(line.toWellFormed())
      .replace(/[\ufffe\uffff]/g, "\ufffd")
      .replace(/[\\"]/g, "\\$&")
      .replaceAll("&", "&amp;");
  return `"${lines.map(escaped).join("\\n")}"`;
}

function attributes(element: Element): string {
  const color = colorOf(element);
  const notes = [...(element.doc?.split("\n") ?? []), ...element.marks.map(({ message }) => message)];
  // A tooltip is unescaped twice, and a backslash survives that in no spelling.
  const tooltip = notes.length > 0 ? ` tooltip=${quoted(notes.map((note) => note.replaceAll("\\", "\u29f5")))}` : "";
  const marked = color ? ` color="${color}" fontcolor="${color}" penwidth=2.5` : "";
  return `id=${element.id} label=${quoted(labelOf(element))}${tooltip}${marked}`;
}

function boxLines(box: Box): string[] {
  if (box.children.length === 0) return [`${box.id} [${shapes[box.kind]} ${attributes(box)}]`];
  // A cluster inherits from the one around it.
  const plain = `color="${INK}" fontcolor="black" penwidth=1 tooltip=""`;
  const inner = [
    `graph [${shapes[box.kind]} ${plain}]`,
    `graph [${attributes(box)}]`,
    ...box.children.flatMap(boxLines),
  ];
  return [`subgraph cluster_${box.id} {`, ...inner.map((line) => `  ${line}`), "}"];
}

/** An arrow at a cluster is drawn to the start dot within, and clipped at the border. */
function arrowLine(arrow: Arrow): string {
  const { from, to } = arrow;
  const tail = from.children[0] ? ` ltail=cluster_${from.id}` : "";
  const head = to.children[0] && !isWithin(from, to) ? ` lhead=cluster_${to.id}` : "";
  const label = attributes({ ...arrow, lines: arrow.lines.map((line) => ` ${line} `) });
  return `${(from.children.at(-1) ?? from).children[0]?.id ?? (from.children.at(-1) ?? from).id} -> ${(to.children[0] ?? to).id} [${label}${tail}${head}]`;
}

export function toDot({ roots, arrows }: Chart): string {
  const font = 'fontname="Helvetica,Arial,sans-serif"';
  const lines = [
    `graph [${font} compound=true nodesep=0.35 ranksep=0.3 pack=16 packmode="array_ul1"]`,
    `node [${font} fontsize=13 shape=box style="rounded,filled" color="${INK}" margin="0.15,0.07" height=0.35]`,
    `edge [${font} fontsize=12 color="${INK}" arrowsize=0.8]`,
    ...roots.flatMap(boxLines),
    ...arrows.map(arrowLine),
  ];
  return `digraph statechart {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
}

export async function toSvg(chart: Chart): Promise<string> {
  const { instance } = await import("@viz-js/viz");
  const svg = (await instance()).renderString(toDot(chart), { format: "svg_inline" });
  // Graphviz's titles and comments only repeat the ids, and a title would show as a tooltip.
  return svg.replace(/<title>.*?<\/title>\n|<!--[^]*?-->\n/g, "");
}
