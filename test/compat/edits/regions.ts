// Edits of regions, which break a protocol wherever a run can reach them.
import type * as tree from "../../../src/syntax/tree.js";
import { after, atOne, before, textOf, type Edit, type Parts } from "./parts.js";

const choices = (parts: Parts) =>
  parts.states().flatMap((state) => (state.body.kind === "choice" ? { state, ...state.body } : []));
const regions = (parts: Parts) => choices(parts).filter(({ interrupts }) => interrupts.length > 0);
const interrupts = (parts: Parts) => regions(parts).flatMap((region) => region.interrupts);
const keeperOf = ({ state, interrupts: [first] }: ReturnType<typeof regions>[number]) =>
  (state.keeper ?? first!.events[0]!.sender).text;
const rolesAt = ({ file }: Parts, { span }: tree.Located) =>
  file.protocols.findLast((one) => one.span.start <= span.start)!.roles.map(({ name }) => name.text);
const withKeeper = ({ name, among, keeper }: tree.State, agent: string | undefined) => {
  const { end } = (among ?? name).span;
  return [{ start: end, end: keeper?.span.end ?? end }, agent ? ` with ${agent}` : ""] as const;
};

export const keeperWrittenOut: Edit = atOne(regions, (region, parts) =>
  parts.replaced(withKeeper(region.state, keeperOf(region))),
);

export const regionEdits: Record<string, Edit> = {
  "an interrupt removed": atOne(interrupts, ({ span }, parts) => parts.replaced([span, ""])),
  "a region removed": atOne(regions, ({ state, interrupts: all }, parts) =>
    parts.replaced(withKeeper(state, undefined), ...all.map(({ span }) => [span, ""] as const)),
  ),
  "an interrupt added": atOne(regions, (region, parts, dice) => {
    const model = dice.one(region.interrupts);
    const rest = parts.text.slice(model.events[0]!.span.start, model.span.end);
    const added = `\ninterrupt ${keeperOf(region)} decides ${parts.fresh("quit")} then ${rest}`;
    return parts.replaced(withKeeper(region.state, keeperOf(region)), [after(model), added]);
  }),
  "an interrupt's trigger changed": atOne(interrupts, (interrupt, parts, dice) => {
    const trigger = dice.one(["", "after 3s:", `when failed(${dice.one(rolesAt(parts, interrupt))}):`]);
    return parts.replaced([
      { start: interrupt.span.start, end: interrupt.events[0]!.span.start },
      `interrupt ${trigger} `,
    ]);
  }),
  "a failed set changed": atOne(
    (parts) => parts.kind<tree.Trigger, "failed">("failed"),
    (trigger, parts, dice) =>
      parts.replaced([trigger.agents.span, `{${textOf(trigger.agents)}, ${dice.one(rolesAt(parts, trigger))}}`]),
  ),
  "a keeper changed": atOne(regions, ({ state }, parts, dice) =>
    parts.replaced(withKeeper(state, dice.one(rolesAt(parts, state)))),
  ),
  "a transition made an interrupt": atOne(
    (parts) =>
      choices(parts).flatMap(({ transitions }) =>
        transitions.filter(({ trigger }) => (trigger?.kind ?? "after") === "after"),
      ),
    (transition, parts) => parts.replaced([before(transition), "interrupt "]),
  ),
  "an interrupt made a transition": atOne(
    (parts) => interrupts(parts).filter(({ trigger }) => trigger?.kind !== "failed"),
    (interrupt, parts) => parts.replaced([interrupt.span, textOf(interrupt).replace("interrupt", "")]),
  ),
  "an interrupt moved into a child": atOne(
    (parts) => regions(parts).filter(({ states }) => states.some(({ body }) => body.kind === "choice")),
    (region, parts, dice) => {
      const [moved, child] = [
        dice.one(region.interrupts),
        dice.one(region.states.filter(({ body }) => body.kind === "choice")),
      ];
      const end = child.span.end - 1;
      return parts.replaced([moved.span, ""], withKeeper(child, keeperOf(region)), [
        { start: end, end },
        `\n${textOf(moved)}\n`,
      ]);
    },
  ),
  "a region entered afresh": atOne(
    (parts) =>
      regions(parts).flatMap(({ state, states }) =>
        parts
          .transitions(state)
          .filter(({ target }) => target.text === states.find(({ initial }) => initial)?.name.text)
          .map(({ target }) => ({ state, target })),
      ),
    ({ state, target }, parts) => parts.replaced([target.span, state.name.text]),
  ),
};
