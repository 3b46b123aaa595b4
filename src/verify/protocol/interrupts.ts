// The moves that regions add to a world, and those that they hold back.
import { hasDeadline } from "../../joint/graph.js";
import type { ChoiceNode, Transition } from "../../joint/model.js";
import { isFailure } from "../../joint/regions.js";
import { includes, only, unionOf, type Agents } from "../../joint/run/agents.js";
import { droppedBy, interruptedIn } from "../../joint/run/entries.js";
import type { Occurrence } from "../../joint/run/occurrences.js";
import type { Frame } from "./frames.js";
import type { Interruption, Move, Site } from "./move.js";
import type { Network } from "./network.js";
import { haveAnswered, isAware, isOverruled, mayStop } from "./signals.js";
import { areRelated, around, failing, indexOf, type Stay } from "./stays.js";
import { hasEnded, type Thread } from "./threads.js";

export class Interrupts {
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
    const { transition: interrupt, sender } = first;
    const { stop, keeper } = stay;
    const dropping = droppedBy(interrupt, frame.names);
    const name = `${stay.key.slice(stay.path.length)}.${indexOf(interrupt)}`;
    const taken = (fairness: Interruption["fairness"]): Move[] =>
      this.isQuiet(stay, dropping)
        ? occurrences.map((occurrence) => ({
            kind: "event",
            site,
            occurrence,
            interruption: { stay, frame, fairness, name },
          }))
        : [];
    if (stop?.interrupt === interrupt)
      return haveAnswered(network, stay, stop) && (dropping !== 0n || !isOverruled(stays, stay)) ? taken("due") : [];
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

  /** Whether every event inside has arrived, but for those of agents that have failed. */
  private isQuiet({ path }: Stay, failed: Agents): boolean {
    return this.network.every(
      ({ from, to, blocks }) =>
        !areRelated(path, blocks) || (blocks?.startsWith(path) && ((only(from) | only(to)) & failed) !== 0n),
    );
  }
}

/** The members whose dialogues a deadline would end. Their failure is left to that. */
function underDeadline({ frame, threads }: Thread): Agents {
  const open = threads.filter((thread) => !hasEnded(thread));
  return unionOf(open.map((thread) => (hasDeadline(frame.node) ? thread.members : underDeadline(thread))));
}
