// The reference's runs of a protocol with regions, as the manual says that properties see them: messages take time to
// arrive, a failure loses some, and a join inside a region is a step. Streams and views are left out.
import type { Chart, Charts } from "../reference/chart.js";
import { guardedIn, underDeadline } from "../reference/entries.js";
import type { Agent } from "../reference/events.js";
import type { Cast } from "../reference/explore.js";
import { depthOf, numbering, sidesOf, type Entry, type Frame, type Side } from "../reference/frame.js";
import { hasUnlisted } from "../reference/late.js";
import { moves, start, type Move } from "../reference/semantics.js";

export interface Point {
  readonly frame: Frame;
  /** The interrupts that are due, and wait for messages. */
  waiting?: string[];
  readonly edges: {
    readonly move?: Partial<Move>;
    /** With none, it need never be taken. */
    readonly task: string | undefined;
    /** The tasks that it makes void. */
    readonly ends?: readonly string[];
    readonly got?: string;
    readonly to: Point | undefined;
  }[];
}

/** A message on its way. With no `got`, it never arrives. */
interface Letter {
  readonly from: Agent;
  readonly to: Agent;
  readonly floor: string;
  readonly got: string | undefined;
  readonly crosses: boolean;
}

const floorOf = (sides: readonly Side[]) => sides.map(({ members }) => `${members.join()}/`).join("");

/** Outermost first, each with the floor on which it was entered. */
function entriesOf({ entries, place, names, children }: Frame, floor = ""): (Entry & { floor: string; id: string })[] {
  const sides = sidesOf(place, names);
  return [
    ...entries.map((entry) => ({ ...entry, floor, id: `${floor} ${entry.region.span.start}` })),
    ...children.flatMap((child, at) => entriesOf(child, floor + floorOf(sides.slice(at, at + 1)))),
  ];
}

/** Only the `watched` facts of the form `agent got message` take time. Undefined if there are more points than `most`. */
export function interruptedRuns(charts: Charts, chart: Chart, cast: Cast, watched: readonly string[], most: number) {
  const numberOf = numbering();
  const agents = Object.values(cast).flat();
  const found = new Map<string, { point: Point; letters: readonly Letter[]; gone: readonly string[] }>();
  const pointOf = (frame: Frame | undefined, letters: readonly Letter[], gone: readonly string[]) => {
    if (!frame || depthOf(frame) > 4 || hasUnlisted(frame.names)) return undefined;
    const key = JSON.stringify([numberOf(frame), letters.map((one) => JSON.stringify(one)).sort(), gone.toSorted()]);
    if (!found.has(key)) found.set(key, { point: { frame, edges: [] }, letters, gone });
    return found.get(key)!.point;
  };
  const opening = start(charts, chart, cast);
  pointOf(opening.next, [], []);

  for (const { point, letters, gone } of found.values()) {
    if (found.size > most) return undefined;
    const { frame, edges } = point;
    const open = entriesOf(frame);
    const lost = letters.filter(({ got }) => !got);
    const all = agents.flatMap((from) => moves(charts, frame, { from }).filter(({ actor }) => actor === from));
    const tasks: { task: string | undefined; floor: string; entry: string | undefined }[] = [];
    const endings: [string[], typeof open][] = [];
    for (const move of all) {
      const { occurrence, actor, interrupted, dropped, consequences } = move;
      const floor = floorOf(move.sides);
      const entry = open.find(({ id }) => id === `${floor} ${interrupted?.span.start}`);
      const trigger = occurrence?.step.trigger?.kind;
      const failed = trigger === "failed" ? dropped : [];
      const isJoin = !occurrence && dropped.length === 0;
      const inside = letters.filter((one) => one.floor.startsWith(floor));
      const kept = letters.filter(
        (one) => !inside.includes(one) || ![one.from, one.to].some((a) => failed.includes(a)),
      );
      if (entry && failed.length > 0) {
        const inner = open.slice(open.indexOf(entry) + 1).filter((one) => one.floor.startsWith(floor));
        const others = [...inner.flatMap(guardedIn).flat(), ...underDeadline(move.stack.at(-1)!)];
        const own = failed.filter((agent) => !others.includes(agent) && !gone.includes(`${entry.id}:${agent}`));
        if (own.length === 0 || inside.some(({ crosses, to }) => crosses && to === entry.keeper)) continue;
        if (inside.some(({ got, from }) => !got && !own.includes(from))) continue;
      }
      const isDue = trigger === "after" || lost.some(({ from }) => failed.includes(from));
      if (kept.some((one) => floor.startsWith(one.floor) || ((entry ?? isJoin) && inside.includes(one)))) {
        if (!entry || !isDue) continue;
        const task = `${entry.id} ${occurrence!.step.text}`;
        (point.waiting ??= []).push(task);
        tasks.push({ task, floor, entry: entry.id });
        continue;
      }

      const fresh = consequences.flatMap((one) =>
        one.kind === "entering" ? one.entries.map(({ region }) => `${floorOf(one.sides)} ${region.span.start}`) : [],
      );
      const staying = (move.next ? entriesOf(move.next) : []).map(({ id }) => id).filter((id) => !fresh.includes(id));
      const ended = open.filter(({ id }) => !staying.includes(id));
      const crosses = fresh.length + ended.length > 0;
      const depth = Math.min(...[move, ...consequences].flatMap((one) => ("sides" in one ? one.sides.length : [])));
      const heir = floorOf(move.sides.slice(0, depth));
      const facts = (occurrence?.step.event.acts ?? []).flatMap((act, at) =>
        act.kind === "send"
          ? occurrence!.recipients[at]!.map((to) => ({ to, got: `${to} got ${act.message.text}` }))
          : [],
      );
      const isTaken = entry !== undefined && entry.keeper !== actor;
      const sent = facts
        .filter(({ got }) => !isTaken && watched.includes(got))
        .map((fact) => ({ ...fact, from: actor, floor: heir, crosses }));
      const waiting = kept.map((one) =>
        heir !== floor && one.floor.startsWith(heir) ? { ...one, floor: heir, crosses } : one,
      );
      const stillGone = [...gone, ...staying.flatMap((id) => dropped.map((agent) => `${id}:${agent}`))];
      const isSplit = entry !== undefined && hasDialogues(move.stack.at(-1)!);
      const own = occurrence || isJoin ? floor : `${floor}!`;
      const task = !entry
        ? own
        : isDue
          ? `${entry.id} ${occurrence!.step.text}`
          : trigger || isSplit
            ? undefined
            : floor;
      const ends: string[] = [];
      tasks.push({ task, floor, entry: entry?.id });
      endings.push([ends, ended]);
      const to = pointOf(
        move.next,
        [...waiting, ...sent],
        [...new Set(stillGone)].filter((one) => staying.includes(one.split(":")[0]!)),
      );
      edges.push({ move, task, ends, got: isTaken ? facts[0]?.got : undefined, to });

      const around = open.filter((one) => floor.startsWith(one.floor));
      const isGuarded = around.some(
        (one) => guardedIn(one).flat().includes(actor) && !gone.includes(`${one.id}:${actor}`),
      );
      const isTimed = move.stack.slice(0, -1).some(({ place }) => place.kind === "each" && place.each.within);
      if (entry || !occurrence || !crosses || !isGuarded || isTimed) continue;
      if (lost.some((one) => one.floor.startsWith(around[0]!.floor))) continue;
      const letter = { from: actor, to: around[0]!.keeper, floor, got: undefined, crosses: false };
      edges.push({ move: { occurrence, consequences: [] }, task, to: pointOf(frame, [...letters, letter], gone) });
    }
    for (const [ends, ended] of endings)
      for (const { task, floor, entry } of tasks)
        if (task !== undefined && ended.some((one) => (entry ? one.id === entry : floor.startsWith(one.floor))))
          ends.push(task);
    for (const letter of letters.filter(({ got }) => got)) {
      const rest = letters.filter((one) => one !== letter);
      edges.push({ task: `${letter.from}>${letter.to}`, got: letter.got, to: pointOf(frame, rest, gone) });
    }
    if (edges.every(({ task, move }) => task === undefined && move?.occurrence?.step.trigger))
      edges.push({ task: "", to: point });
  }
  return { graph: { cast, opening }, points: [...found.values()].map(({ point }) => point) };
}

function hasDialogues({ place, names, children }: Frame): boolean {
  return sidesOf(place, names).length > 0 || children.some(hasDialogues);
}
