// Pictures of a file: the joint chart with its findings, or one role's.
import { levelOf } from "../diagnostics/diagnostic.js";
import { toFinding } from "../diagnostics/finding.js";
import type { Span } from "../diagnostics/source.js";
import { Chart } from "../diagram/chart.js";
import { toDot, toSvg } from "../diagram/dot.js";
import { drawProtocol } from "../diagram/joint-chart.js";
import { toMermaid } from "../diagram/mermaid.js";
import { toPage } from "../diagram/page.js";
import { drawMachine } from "../diagram/role-chart.js";
import { tourOf } from "../diagram/tour.js";
import { parseOnce } from "../joint/imports.js";
import { listNotices } from "../joint/notices.js";
import { streamsOf, withCallees } from "../joint/properties.js";
import { Machines } from "../projection/machines.js";
import type { Compilation } from "./compile.js";
import { projectionOf } from "./projection.js";
import { UsageError } from "./usage-error.js";

export interface DiagramOptions {
  /** By default `svg`. */
  readonly format?: "svg" | "dot" | "mermaid" | "html" | undefined;
  /** By default all the file's protocols are drawn, and a page's run starts in the first that can be started. */
  readonly protocol?: string | undefined;
  /** `Role` or `Protocol.Role`: draws what that role sees, in place of the joint chart. */
  readonly role?: string | undefined;
}

/** Beyond this, Graphviz takes minutes and nobody can read the result. */
const MAX_LAID_OUT = 1500;

type Drawing = (chart: Chart) => void;

/** The joint chart needs only a file that parses. A role's chart and a page's run need one with no error. */
export async function diagram(compilation: Compilation, options: DiagramOptions = {}): Promise<string> {
  const { format = "svg", role } = options;
  const drawings = role === undefined ? jointDrawings(compilation, options) : roleDrawings(compilation, role, options);
  const chartOf = (parts: readonly Drawing[], prefix?: string): Chart => {
    const chart = new Chart(prefix);
    for (const draw of parts) draw(chart);
    for (const diagnostic of compilation.diagnostics)
      chart.at(diagnostic.span)?.marks.push({ ...diagnostic, level: levelOf(diagnostic) });
    return chart;
  };
  const whole = chartOf(drawings);
  if (format === "dot") return toDot(whole);
  if (format === "mermaid") return toMermaid(whole);
  if (whole.elements.length > MAX_LAID_OUT)
    throw new UsageError(
      `The chart has more than ${MAX_LAID_OUT} states and arrows. Draw one --protocol, or use --format dot.`,
    );
  const charts = drawings.map((draw, index) => chartOf([draw], `p${index}`));
  if (format === "svg") return toSvg(charts);

  const own = compilation.analysis?.joint.own ?? [];
  const started =
    own.find(({ declaration, startable }) =>
      options.protocol === undefined ? startable : declaration.name.text === options.protocol,
    ) ?? own[0];
  const elements = new Map<Span, string | undefined>();
  const elementAt = (span: Span): string | undefined => {
    if (!elements.has(span)) elements.set(span, charts.map((chart) => chart.at(span)).find(Boolean)?.id);
    return elements.get(span);
  };
  const tour = compilation.ok && started ? tourOf(started, projectionOf(compilation), elementAt) : undefined;
  return toPage(
    role ?? started?.declaration.name.text ?? compilation.source.path,
    charts,
    tour,
    compilation.diagnostics.map(toFinding),
  );
}

function jointDrawings({ source, analysis }: Compilation, { protocol: wanted, format }: DiagramOptions): Drawing[] {
  const { protocols } = parseOnce(source).file;
  const chosen = protocols.filter(({ name }) => name.text === (wanted ?? name.text));
  if (protocols.length === 0) throw new UsageError(`${source.path} has no protocol to draw.`);
  if (chosen.length === 0)
    throw new UsageError(
      `${source.path} has no protocol ${wanted}; it has ${protocols.map(({ name }) => name.text).join(", ")}.`,
    );
  const roots = analysis?.joint.own.filter(({ declaration }) => chosen.includes(declaration));
  // A page's run goes into the calls, wherever they are declared.
  const drawn =
    format === "html" && roots ? [...new Set(withCallees(roots).map(({ declaration }) => declaration))] : chosen;
  const streams = new Map(analysis?.joint.protocols.map((one) => [one.declaration, streamsOf(one)]));
  const notices = listNotices(roots ?? []);
  return drawn.map((protocol) => (chart) => drawProtocol(chart, protocol, streams.get(protocol) ?? [], notices));
}

function roleDrawings(compilation: Compilation, role: string, { protocol }: DiagramOptions): Drawing[] {
  const projection = projectionOf(compilation);
  // A variant may have been given a name of its own, and still answers to the one that is written.
  const module = projection.modules.find((one) =>
    [one.protocol.name, one.protocol.declaration.name.text].some(
      (name) => name === (protocol ?? name) && [one.role.name, `${name}.${one.role.name}`].includes(role),
    ),
  );
  if (!module)
    throw new UsageError(
      `There is no role ${role}; there are ${projection.modules.map(({ name }) => name).join(", ")}.`,
    );
  const machines = new Machines(projection);
  const names = new Map(
    projection.modules.map((one) => [
      one.protocolName,
      new Map(Array.from(one.protocol.interrupts.keys(), ({ number, state }) => [number, state.name])),
    ]),
  );
  return machines.played(module).map((played) => (chart) => drawMachine(chart, machines.of(played), names));
}
