// A chart as a Mermaid state diagram.
import { printable } from "../diagnostics/terminal.js";
import { colorOf, INTERRUPT_COLOR, labelOf, type Arrow, type Box, type Chart, type Element } from "./chart.js";

/** All but plain words goes as entities, and `direction` too, which Mermaid obeys anywhere in a line. */
function text(element: Element): string {
  const escaped = (line: string): string =>
    printable(line).replace(/[^\p{L}\p{N}\p{M} ,.()!?-]|d(?=irection)/giu, (char) => `#${char.codePointAt(0)};`);
  return labelOf(element)
    .map((line) => (typeof line === "string" ? escaped(line) : `<i>${escaped(line.faint)}</i>`))
    .join("<br>");
}

function arrowLine(arrow: Arrow): string {
  const label = text(arrow);
  return `${arrow.from.kind === "start" ? "[*]" : arrow.from.id} --> ${arrow.to.id}${label && ` : ${label}`}`;
}

export function toMermaid({ roots, elements }: Chart): string {
  const boxLines = (box: Box): string[] => {
    if (box.kind === "start") return [];
    const head = `state "${text(box)}" as ${box.id}`;
    if (box.children.length === 0) return box.kind === "final" ? [head, `${box.id} --> [*]`] : [head];
    // The arrows come first, as Mermaid puts a state in the block that names it last.
    const inner = [...box.arrows.map(arrowLine), ...box.children.flatMap(boxLines)];
    return [`${head} {`, ...inner.map((line) => `  ${line}`), "}"];
  };
  const styles = elements.flatMap((element) => {
    if (!("kind" in element)) return [];
    const color = colorOf(element);
    if (color) return [`style ${element.id} stroke:${color},stroke-width:3px`];
    return element.interrupts
      ? [`style ${element.id} stroke:${INTERRUPT_COLOR},stroke-width:2px,stroke-dasharray:6`]
      : [];
  });
  return `stateDiagram-v2\n${[...roots.flatMap(boxLines), ...styles].map((line) => `  ${line}\n`).join("")}`;
}
