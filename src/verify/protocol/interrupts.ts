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
import { areRelated, around, failing, indexOf, type Stay } from "./stays.js";
import { hasEnded, type Thread } from "./threads.js";

export class Interrupts {
  /** Those that `at` has left out for now, or has given only as a `chance`. */
  readonly waiting: Waiting[] = [];

  constructor(
    private readonly network: Network,
    private readonly stays: readonly Stay[],
    /** The agents whose knowledge is in question. With none, nobody is asked or stopped first. */
    private readonly viewing: Agents,
  ) {}

  /** Those of the regions that the thread has entered. */
  at(site: Site, occurrencesAt: (frame: Frame, node: ChoiceNode) => readonly Occurrence[]): Move[] {
    return this.stays.flatMap((stay) => {
      const place = stay.path === site.path && interruptedIn(site.thread.frame, stay.region);
      if (!place) return [];
      const { frame, node } = place;
      const occurrences = occurrencesAt(frame, node);
      return node.transitions.flatMap((transition) => {
        const own = occurrences.filter((one) => one.transition === transition);
        return this.towards(site, stay, frame, own);
      });
    });
  }

  /** Whether the agent's event can be lost because it fails. The model has one failure at a time in each thread. */
  mayLose({ path, deadline }: Site, agent: number): boolean {
    const stays = around(this.stays, path);
    const handler = stays.findLast(({ guarded }) => includes(guarded, agent));
    if (deadline || !handler) return false;
    return this.troubled(stays[0]?.path ?? path) === 0n || includes(handler.stop?.dropping ?? 0n, agent);
  }

  /** The occurrences are those of one interrupt. */
  private towards(site: Site, stay: Stay, frame: Frame, occurrences: readonly Occurrence[]): Move[] {
    const { network, stays, viewing } = this;
    const [first] = occurrences;
    if (!first) return [];
    const { transition: interrupt, sender, dropped: dropping } = first;
    const { stop, keeper } = stay;
    const name = `${stay.key.slice(stay.path.length)}.${indexOf(interrupt)}`;
    const taken = (fairness: Interruption["fairness"]): Move[] => {
      const late = this.lateAt(site, stay, dropping);
      if (fairness === "due" && late !== 0n) this.waiting.push({ site, interruption: { stay, frame, fairness, name } });
      if (late === undefined) return [];
      const interruption = { stay, frame, fairness: late === 0n ? fairness : "chance", late, name };
      return occurrences.map((occurrence) => ({ kind: "event", site, occurrence, interruption }));
    };
    if (stop?.interrupt === interrupt) return dropping !== 0n || !isOverruled(stays, stay) ? taken("due") : [];
    if (isFailure(interrupt) && !this.mayFail(site, stay, dropping)) return [];
    const fairness = this.fairnessOf(interrupt, dropping);
    if (viewing === 0n) return taken(fairness);
    const interruption = { stay, frame, fairness, name };
    if (!isAware(network, stay, sender) || !isAware(network, stay, keeper)) return [];
    if (sender !== keeper && ((only(sender) | only(keeper)) & viewing) !== 0n)
      return includes(stay.asked | (stop?.stopped ?? 0n), sender)
        ? []
        : [{ kind: "request", site, sender, interrupt, interruption }];
    return dropping !== 0n || mayStop(stays, stay) ? [{ kind: "stop", site, interrupt, dropping, interruption }] : [];
  }

  private fairnessOf({ trigger }: Transition, dropping: Agents): Interruption["fairness"] {
    if (trigger?.kind !== "failed") return trigger ? "due" : "chosen";
    return this.network.some(({ kind, from }) => kind === "lost" && includes(dropping, from)) ? "due" : "chance";
  }

  /** An event that enters or leaves is lost as it is sent, or not at all, so the keeper has it first. */
  private mayFail({ thread }: Site, stay: Stay, agents: Agents): boolean {
    const { network, stays } = this;
    const { keeper, path } = stay;
    if (
      network.some(
        ({ kind, to, enters, blocks }) => kind === "event" && to === keeper && enters && areRelated(path, blocks),
      )
    )
      return false;
    if (stays.some((one) => areRelated(path, one.path) && (one.stop?.dropping ?? 0n) !== 0n)) return false;
    const inner = stays.slice(stays.indexOf(stay) + 1).filter((one) => one.path.startsWith(path));
    const own = agents & stay.guarded & ~unionOf(inner.map(({ guarded }) => guarded)) & ~underDeadline(thread);
    return own !== 0n && (this.troubled(path) & ~own) === 0n;
  }

  /** Those whose failure is under way in the thread, around it or inside it. */
  private troubled(path: string): Agents {
    const lost = this.network.filter(({ kind, blocks }) => kind === "lost" && areRelated(path, blocks));
    return (
      unionOf(lost.map(({ from }) => only(from))) | failing(this.stays.filter((one) => areRelated(path, one.path)))
    );
  }

  /**
   * An interrupt waits for every member's answer and for every event inside, but for those of agents that have failed.
   * Gives the members that it waits for, if a deadline lets the keeper drop them all.
   */
  private lateAt({ path, thread }: Site, stay: Stay, failed: Agents): Agents | undefined {
    const droppable = underDeadline(thread);
    let late = stay.stop ? unanswered(this.network, stay, stay.stop) & ~failed : 0n;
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
