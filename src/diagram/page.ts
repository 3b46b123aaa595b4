// One self-contained page, on which a reader steps through a run.
import { fill } from "../codegen/templates.js";
import type { Finding } from "../diagnostics/finding.js";
import type { Chart } from "./chart.js";
import { toSvg } from "./dot.js";
import type { Tour } from "./tour.js";

const escaped = (text: string): string => text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

export async function toPage(
  title: string,
  charts: readonly Chart[],
  tour: Tour | undefined,
  findings: readonly Finding[],
): Promise<string> {
  const figures: string[] = [];
  for (const chart of charts) figures.push(`<figure>${await toSvg([chart])}</figure>`);
  return fill("page/page.html", {
    title: escaped(title),
    style: fill("page/page.css", {}),
    figures: figures.join("\n"),
    data: JSON.stringify({ tour, findings }).replaceAll("<", "\\u003c"),
    script: fill("page/page.js", {}),
  });
}
