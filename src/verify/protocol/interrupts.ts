// The moves that regions add to a world, and those that they hold back.
import { hasDeadline } from "../../joint/graph.js";
import type { ChoiceNode, Transition } from "../../joint/model.js";
import { isFailure } from "../../joint/regions.js";
import { includes, only, unionOf, type Agents } from "../../joint/run/agents.js";
import { interruptedIn } from "../../joint/run/entries.js";
import type { Occurrence } from "../../joint/run/occurrences.js";
import type { Frame } from "./frames.js";
import type { Interruption, Move, Site, Waiting } from "./move.js";
import type { Network } from "./network.js";
import { isAware, isOverruled, mayStop, unanswered } from "./signals.js";
import { areRelated, around, failing, indexOf, type OpenEntry } from "./open-entries.js";
import { hasEnded, type Thread } from "./threads.js";

export class Interrupts {
  /** Those that `at` has left out for now, or has given only as a `chance`. */
  readonly waiting: Waiting[] = [];

  constructor(
    private readonly network: Network,
    private readonly entries: readonly OpenEntry[],
    /** The agents whose knowledge is in question. With none, nobody is asked or stopped first. */
    private readonly viewing: Agents,
  ) {}

  /** Those of the regions that the thread has entered. */
  at(site: Site, occurrencesAt: (frame: Frame, node: ChoiceNode) => readonly Occurrence[]): Move[] {
    return this.entries.flatMap((entry) => {
      const place = entry.path === site.path && interruptedIn(site.thread.frame, entry.region);
      if (!place) return [];
      const { frame, node } = place;
      const occurrences = occurrencesAt(frame, node);
      return node.transitions.flatMap((transition) => {
        const own = occurrences.filter((one) => one.transition === transition);
        return this.towards(site, entry, frame, own);
      });
    });
  }

  /** Whether the agent's event can be lost because it fails. The model has one failure at a time in each thread. */
  mayLose({ path, deadline }: Site, agent: number): boolean {
    const entries = around(this.entries, path);
    const handler = entries.findLast(({ guarded }) => includes(guarded, agent));
    if (deadline || !handler) return false;
    return this.troubled(entries[0]?.path ?? path) === 0n || includes(handler.stop?.dropping ?? 0n, agent);
  }

  /** The occurrences are those of one interrupt. */
  private towards(site: Site, entry: OpenEntry, frame: Frame, occurrences: readonly Occurrence[]): Move[] {
    const { network, entries, viewing } = this;
    const [first] = occurrences;
    if (!first) return [];
    const { transition: interrupt, sender, dropped: dropping } = first;
    const { stop, keeper } = entry;
    const name = `${entry.key.slice(entry.path.length)}.${indexOf(interrupt)}`;
    const taken = (fairness: Interruption["fairness"]): Move[] => {
      const late = this.lateAt(site, entry, dropping);
      if (fairness === "due" && late !== 0n)
        this.waiting.push({ site, interruption: { entry, frame, fairness, name } });
      if (late === undefined) return [];
      const interruption = { entry, frame, fairness: late === 0n ? fairness : "chance", late, name };
      return occurrences.map((occurrence) => ({ kind: "event", site, occurrence, interruption }));
    };
    if (stop?.interrupt === interrupt) return dropping !== 0n || !isOverruled(entries, entry) ? taken("due") : [];
    if (isFailure(interrupt) && !this.mayFail(site, entry, dropping)) return [];
    const fairness = this.fairnessOf(interrupt, dropping);
    if (viewing === 0n) return taken(fairness);
    const interruption = { entry, frame, fairness, name };
    if (!isAware(network, entry, sender) || !isAware(network, entry, keeper)) return [];
    if (sender !== keeper && ((only(sender) | only(keeper)) & viewing) !== 0n)
      return includes(entry.asked | (stop?.stopped ?? 0n), sender)
        ? []
        : [{ kind: "request", site, sender, interrupt, interruption }];
    return dropping !== 0n || mayStop(entries, entry)
      ? [{ kind: "stop", site, interrupt, dropping, interruption }]
      : [];
  }

  private fairnessOf({ trigger }: Transition, dropping: Agents): Interruption["fairness"] {
    if (trigger?.kind !== "failed") return trigger ? "due" : "chosen";
    return this.network.some(({ kind, from }) => kind === "lost" && includes(dropping, from)) ? "due" : "chance";
  }

  /** An event that enters or leaves is lost as it is sent, or not at all, so the keeper has it first. */
  private mayFail({ thread }: Site, entry: OpenEntry, agents: Agents): boolean {
    const { network, entries } = this;
    const { keeper, path } = entry;
    if (
      network.some(
        ({ kind, to, enters, blocks }) => kind === "event" && to === keeper && enters && areRelated(path, blocks),
      )
    )
      return false;
    if (entries.some((one) => areRelated(path, one.path) && (one.stop?.dropping ?? 0n) !== 0n)) return false;
    const inner = entries.slice(entries.indexOf(entry) + 1).filter((one) => one.path.startsWith(path));
    const own = agents & entry.guarded & ~unionOf(inner.map(({ guarded }) => guarded)) & ~underDeadline(thread);
    return own !== 0n && (this.troubled(path) & ~own) === 0n;
  }

  /** Those whose failure is under way in the thread, around it or inside it. */
  private troubled(path: string): Agents {
    const lost = this.network.filter(({ kind, blocks }) => kind === "lost" && areRelated(path, blocks));
    return (
      unionOf(lost.map(({ from }) => only(from))) | failing(this.entries.filter((one) => areRelated(path, one.path)))
    );
  }

  /**
   * An interrupt waits for every member's answer and for every event inside, but for those of agents that have failed.
   * Gives the members that it waits for, if a deadline lets the keeper drop them all.
   */
  private lateAt({ path, thread }: Site, entry: OpenEntry, failed: Agents): Agents | undefined {
    const droppable = underDeadline(thread);
    let late = entry.stop ? unanswered(this.network, entry, entry.stop) & ~failed : 0n;
    for (const { from, to, blocks } of this.network) {
      if (!areRelated(path, blocks)) continue;
      const ends = only(from) | only(to);
      if (!blocks?.startsWith(path) || (ends & (failed | droppable)) === 0n) return undefined;
      if ((ends & failed) === 0n) late |= ends & droppable;
    }
    return (late & ~droppable) === 0n ? late : undefined;
  }
}

/** The members whose dialogues a deadline would end. */
function underDeadline({ frame, threads }: Thread): Agents {
  const open = threads.filter((thread) => !hasEnded(thread));
  return unionOf(open.map((thread) => (hasDeadline(frame.node) ? thread.members : underDeadline(thread))));
}
