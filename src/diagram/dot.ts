// A chart in Graphviz's language, and as the SVG that Graphviz makes of it.
import { printable } from "../diagnostics/terminal.js";
import {
  colorOf,
  INTERRUPT_COLOR,
  isWithin,
  labelOf,
  reworded,
  textOf,
  type Arrow,
  type Box,
  type Chart,
  type Line,
} from "./chart.js";

const INK = "#37474f";
const FAINT = "#78909c";
const shapes: Record<Box["kind"], string> = {
  protocol: 'style="rounded" labeljust=l labelloc=t fontsize=16',
  composite: 'style="rounded,filled" fillcolor="#f5f7f8" labeljust=l fontsize=14 margin=12',
  state: 'fillcolor="#e3f2fd"',
  call: 'fillcolor="#fff8e1"',
  final: 'fillcolor="#e8f5e9" peripheries=2',
  start: `shape=point width=0.13 fillcolor="${INK}"`,
  any: 'style="rounded,dashed"',
};

function drawable(text: string): string {
  return printable(text.toWellFormed()).replace(/[\ufffe\uffff]/g, "\ufffd");
}

/** Graphviz reads entities and backslash escapes in a label. */
function quoted(lines: readonly string[]): string {
  const escaped = (line: string): string => drawable(line).replace(/[\\"]/g, "\\$&").replaceAll("&", "&amp;");
  return `"${lines.map(escaped).join("\\n")}"`;
}

/** Only a label in Graphviz's HTML can have two colours. */
function label(lines: readonly Line[]): string {
  if (lines.every((line) => typeof line === "string")) return quoted(lines);
  const rows = lines.map((line) => {
    const text = drawable(textOf(line)).replace(/[&<>"\\]/g, (char) => `&#${char.charCodeAt(0)};`);
    return typeof line === "string" ? text : `<font color="${FAINT}"><i>${text}</i></font>`;
  });
  return `<${rows.join("<br/>")}>`;
}

const regionStyle = ` style="rounded,filled,dashed" color="${INTERRUPT_COLOR}" penwidth=1.8`;
const interruptStyle = ` color="${INTERRUPT_COLOR}" fontcolor="${INTERRUPT_COLOR}" penwidth=1.8 arrowhead=empty`;

function attributes(element: Box | Arrow): string {
  const color = colorOf(element);
  const notes = [...(element.doc?.split("\n") ?? []), ...element.marks.map(({ message }) => message)];
  // A tooltip is unescaped twice, and a backslash survives that in no spelling.
  const tooltip = notes.length > 0 ? ` tooltip=${quoted(notes.map((note) => note.replaceAll("\\", "\u29f5")))}` : "";
  const marked = color ? ` color="${color}" fontcolor="${color}" penwidth=2.5` : "";
  const style = !element.interrupts ? "" : "kind" in element ? regionStyle : interruptStyle;
  return `id=${element.id} label=${label(labelOf(element))}${tooltip}${style}${marked}`;
}

function boxLines(box: Box): string[] {
  if (box.children.length === 0) return [`${box.id} [${shapes[box.kind]} ${attributes(box)}]`];
  return [`subgraph cluster_${box.id} {`, ...contents(box).map((line) => `  ${line}`), "}"];
}

function contents(box: Box): string[] {
  // A cluster inherits from the one around it.
  const plain = `color="${INK}" fontcolor="black" penwidth=1 tooltip=""`;
  const own = [`graph [${shapes[box.kind]} ${plain}]`, `graph [${attributes(box)}]`];
  return [...own, ...box.children.flatMap(boxLines), ...box.arrows.map(arrowLine)];
}

function lastLeaf(box: Box): Box {
  const last = box.children.at(-1);
  return last ? lastLeaf(last) : box;
}

/** An arrow at a cluster is drawn to a node within, and clipped at the border. */
function arrowLine(arrow: Arrow): string {
  const { from, to } = arrow;
  const tail = from.children[0] ? ` ltail=cluster_${from.id}` : "";
  const head = to.children[0] && !isWithin(from, to) ? ` lhead=cluster_${to.id}` : "";
  const padded = attributes({ ...arrow, lines: arrow.lines.map((line) => reworded(line, `  ${textOf(line)}  `)) });
  const isFaint = arrow.lines.length > 0 && arrow.lines.every((line) => typeof line !== "string");
  const style = isFaint ? ` style=dashed color="${FAINT}"` : "";
  return `${lastLeaf(from).id} -> ${(to.children[0] ?? to).id} [${padded}${style}${tail}${head}]`;
}

export function toDot({ roots }: Chart): string {
  const font = "fontname=Helvetica";
  const lines = [
    `graph [${font} compound=true pad=0.2 nodesep=0.35 ranksep=0.3]`,
    `node [${font} fontsize=13 shape=box style="rounded,filled" color="${INK}" margin="0.15,0.07" height=0.35]`,
    `edge [${font} fontsize=12 color="${INK}" arrowsize=0.8]`,
    // Labels stray out of nested clusters, so a lone protocol is the graph itself.
    ...roots.flatMap(roots.length === 1 ? contents : boxLines),
  ];
  return `digraph statechart {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
}

/** One under the other, each laid out alone: Graphviz would put them in a row, and its packing loses labels. */
export async function toSvg(charts: readonly Chart[]): Promise<string> {
  const graphviz = await (await import("@viz-js/viz")).instance();
  let [width, height] = [0, 0];
  const parts = charts.map((chart) => {
    const svg = graphviz.renderString(toDot(chart), { format: "svg_inline" });
    const [, across = "0", down = "0", body = ""] =
      /viewBox="\S+ \S+ (\S+) ([^"]+)"[^>]*>([^]*)<\/svg>/.exec(svg) ?? [];
    // Graphviz's titles and comments only repeat the ids, and a title would show as a tooltip.
    const plain = body.replace(/<title>.*?<\/title>\n|<!--[^]*?-->\n/g, "");
    const frame = `<rect x="3" y="3" width="${Number(across) - 6}" height="${Number(down) - 6}" rx="10" fill="none" stroke="${INK}"/>`;
    const part = `<g transform="translate(0 ${height})">${plain}${frame}</g>\n`;
    [width, height] = [Math.max(width, Number(across)), height + Number(down)];
    return part;
  });
  const namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"';
  const size = `width="${width}pt" height="${height}pt" viewBox="0 0 ${width} ${height}"`;
  return `<svg ${namespaces} ${size}>\n<rect width="100%" height="100%" fill="white"/>\n${parts.join("")}</svg>\n`;
}
