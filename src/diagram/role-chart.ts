// One role's machine: `!` is what it sends, and `?` what it receives.
import { printDuration } from "../joint/print.js";
import { AFTER_FAILURE, IN_LAST_EVENT } from "../machine/ending.js";
import { mark, markIn, noticesIn } from "../machine/label.js";
import type { Act, AgentSet, Amount, Machine, Message, Move, Receive, View } from "../machine/machine.js";
import { hasAction, machineName, receptionsOf, viewOf } from "../machine/step.js";
import type { Box, Chart, Line } from "./chart.js";

function setText(set: AgentSet): string {
  if (typeof set === "string") return set;
  return "union" in set ? `{${set.union.map(setText).join(", ")}}` : `${setText(set.of)} - ${setText(set.without)}`;
}

function amountText(amount: Amount): string {
  if (typeof amount === "number") return String(amount);
  return `${amount.times === 1 ? "" : `${amount.times} * `}count(${setText(amount.count)})`;
}

function messageText({ name, stream }: Message): string {
  return stream ? `stream ${name}` : name;
}

function actText(act: Act): string {
  if ("send" in act) return `! ${messageText(act.send)} to ${act.to.map(setText).join(", ")}`;
  if (!("pick" in act)) return `decides ${act.decides}`;
  return act.from === undefined ? `picks new ${act.pick}` : `picks ${act.pick} in ${setText(act.from)}`;
}

function moveLines({ after, when, otherwise, failed, acts, notices = [] }: Move): Line[] {
  const tests = when?.map(({ left, is, right }) => `${amountText(left)} ${is} ${amountText(right)}`).join(" and ");
  const trigger = after
    ? `after ${printDuration(after.milliseconds)}:`
    : tests
      ? `when ${tests}:`
      : failed
        ? `when failed(${setText(failed)}):`
        : otherwise && "otherwise:";
  return [
    ...(trigger ? [trigger] : []),
    ...acts.map(actText),
    ...notices.map(({ label, to }) => ({ faint: `! notice ${label} to ${to}` })),
  ];
}

function receiveLines(label: string, { message, from }: Receive, names: RegionNames): Line[] {
  const notices = noticesIn(label).map((number) => ({ faint: `? notice ${number} from ${from}` }));
  return [...(message ? [`? ${messageText(message)} from ${from}`] : []), ...notices, ...markLines(label, names)];
}

function markLines(label: string, names: RegionNames): Line[] {
  const { regions = [], interrupted = false } = markIn(label) ?? {};
  const [, own] = [...names].find(([protocol]) => label.endsWith(mark(protocol, regions, interrupted))) ?? [];
  if (!own) return [];
  return [`? mark: ${regions.map((number) => own.get(number)).join(", ")} ${interrupted ? "interrupted" : "over"}`];
}

/** By protocol and number, since a machine knows a region by nothing else. */
export type RegionNames = ReadonlyMap<string, ReadonlyMap<number, string>>;

export function drawMachine(chart: Chart, machine: Machine, names: RegionNames): void {
  const root = chart.box("protocol", undefined, [machineName(machine)]);
  const start = chart.box("start", root, []);
  const own = names.get(machine.protocol.name);
  const views = new Map(
    Object.entries(machine.views).map(([name, view]) => [name, viewBox(chart, root, name, view, own)]),
  );
  const calls = new Map<string, Box>();
  for (const [name, { callee, returns }] of Object.entries(machine.calls ?? {})) {
    const box = chart.box("call", root, [`call ${callee}`]);
    calls.set(name, box);
    for (const [ending, to] of Object.entries(returns))
      chart.arrow(box, views.get(to), [
        ending
          .replaceAll("|", " or ")
          .replaceAll(IN_LAST_EVENT, " (in its last event)")
          .replaceAll(AFTER_FAILURE, " (if it is dropped)"),
      ]);
  }
  const drawReceives = (from: Box, receptions: readonly [string, Receive][]): void => {
    for (const [label, receive] of receptions) {
      const { message, push: [call] = [], to } = receive;
      const lines = receiveLines(label, receive, names);
      const about = { interrupts: from.interrupts || markIn(label)?.interrupted };
      if (call === undefined) chart.arrow(from, views.get(to), lines, about);
      else chart.arrow(from, calls.get(call), [...lines, message ? `(to ${to})` : { faint: `(to ${to})` }], about);
    }
  };
  if (machine.entry) chart.arrow(start, views.get(machine.entry.view), []);
  drawReceives(start, Object.entries(machine.joins ?? {}));
  for (const [name, from] of calls) drawReceives(from, Object.entries(machine.calls?.[name]?.interrupts ?? {}));
  for (const [name, from] of views) {
    const view = viewOf(machine, name);
    const { moves = [], enter, enters = [], each, parallel } = view;
    drawReceives(from, receptionsOf(view));
    for (const move of moves) chart.arrow(from, views.get(move.to), moveLines(move), { interrupts: from.interrupts });
    for (const region of enters) chart.arrow(from, views.get(region), [{ faint: "enters" }]);
    if (enter) chart.arrow(from, calls.get(enter.call), []);
    if (each) chart.arrow(from, views.get(each.dialogue), [`each ${each.member} in ${setText(each.group)}`]);
    for (const { view, agents } of parallel?.branches ?? [])
      chart.arrow(from, views.get(view), [`with ${setText(agents)}`]);
    for (const to of new Set(each ? [each.to] : Object.values(parallel?.to ?? {})))
      chart.arrow(from, views.get(to), ["when all have ended"]);
  }
}

function viewBox(
  chart: Chart,
  root: Box,
  name: string,
  view: View,
  regions: ReadonlyMap<number, string> | undefined,
): Box {
  const { region, leaves = [] } = view;
  if (region)
    return chart.box(
      "state",
      root,
      [`anywhere in ${regions?.get(region.number)}`, region.keeps ? "as its keeper" : "as an interrupter"],
      { interrupts: true },
    );
  const ending = view.ending?.replaceAll("|", " or ");
  const isOver =
    view.end !== undefined ||
    (receptionsOf(view).length === 0 && !hasAction(view) && (view.ending !== undefined || !regions?.size));
  const note = ending === undefined || ending === name ? [] : [`${isOver ? "ends" : "may end"} in ${ending}`];
  return chart.box(isOver ? "final" : "state", root, [
    name,
    ...leaves.map((number) => `has left ${regions?.get(number)}`),
    ...note,
  ]);
}
