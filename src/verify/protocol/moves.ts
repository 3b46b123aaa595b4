// What can happen next on each floor.
import { bindersOf } from "../../joint/graph.js";
import type { Node } from "../../joint/model.js";
import { namingsOf } from "../../joint/roles.js";
import { agentOf, includes, listOf, only, unionOf, type Agents } from "../../joint/run/agents.js";
import {
  isEnabled,
  occurrences,
  recipientsOf,
  representatives,
  sendersOf,
  type Occurrence,
  type Picker,
} from "../../joint/run/occurrences.js";
import { isSplit } from "../../joint/run/stepper.js";
import type { StateBudget } from "../explicit/graph.js";
import type { Frame } from "./frames.js";
import type { Interrupts } from "./interrupts.js";
import { courseOf, type Move, type Site } from "./move.js";
import { isBlocked, streamAt, type Network } from "./network.js";
import { hasEnded, type Place, type Thread, type Threads } from "./threads.js";
import type { Turns } from "./turns.js";

/** What the moves of one world depend on, beside its threads. */
export interface Scene {
  readonly network: Network;
  readonly marks: bigint;
  /** The sets of members that can change places. The first of each moves for all. */
  readonly kinds: readonly Agents[];
  /** The others. */
  readonly spare: Agents;
  readonly turns: Turns | undefined;
  readonly interrupts: Interrupts | undefined;
  /** Whom `new` can name for a role. No name holds the `candidates`. */
  readonly recruits: (role: string, candidates: Agents) => Iterable<Agents>;
}

export class Moves {
  /** Whether some event has had to wait only because the window was full. */
  filledWindow = false;
  private readonly known = new Map<Frame, readonly Occurrence[]>();

  constructor(
    private readonly threads: Threads,
    private readonly budget: StateBudget,
    private readonly window: number,
  ) {}

  from(thread: Thread, scene: Scene): Move[] {
    const found: Move[] = [];
    this.visit({ thread, path: "", deadline: undefined, inTree: (next) => next }, scene, found);
    return found;
  }

  /** Whether the agent has something to do there. */
  acts(agent: number, { frame: { node, names }, threads }: Place): boolean {
    if (node.kind === "end") return agentOf(node.owner.hub, names) === agent;
    if (isSplit(node)) return agentOf(node.hub, names) === agent || threads.some((thread) => this.acts(agent, thread));
    return node.kind === "choice" && node.transitions.some((transition) => isEnabled(transition, agent, names));
  }

  private at(frame: Frame, { kinds, spare, recruits }: Scene, node: Node = frame.node): readonly Occurrence[] {
    const { names } = frame;
    const transitions = node.kind === "choice" ? node.transitions : [];
    const isFixed = spare === 0n || transitions.every(({ event }) => bindersOf(event).length === 0);
    const recurs = isFixed && node === frame.node && transitions.every(({ event }) => namingsOf(event).length === 0);
    const known = recurs && this.known.get(frame);
    if (known) return known;
    const picker: Picker = (pick, candidates, bound) =>
      pick.from
        ? representatives([...kinds, ...listOf(candidates & ~unionOf(kinds)).map(only)])(pick, candidates, bound)
        : recruits(pick.name.text, candidates);
    const found: Occurrence[] = [];
    for (const transition of transitions)
      for (const sender of listOf(sendersOf(transition, names) & ~(isFixed ? 0n : spare)))
        for (const occurrence of occurrences(transition, sender, names, picker)) {
          this.budget.spend(occurrence.picks.length / 8);
          found.push(occurrence);
        }
    if (recurs) this.known.set(frame, found);
    return found;
  }

  private visit(site: Site, scene: Scene, found: Move[]): void {
    const { path } = site;
    const { network, spare } = scene;
    const { frame, threads, members } = site.thread;
    const { node } = frame;
    if (scene.interrupts) found.push(...scene.interrupts.at(site, (call, at) => this.at(call, scene, at)));
    if (isBlocked(network, path)) return this.stream(site, scene, found);
    if (!isSplit(node)) return this.offer(site, scene, found);
    if (threads.every(hasEnded)) {
      if (!network.some(({ blocks }) => blocks?.startsWith(path))) found.push({ site, kind: "join", node });
      return;
    }
    const hub = agentOf(node.hub, frame.names);
    const timed = node.kind === "each" && node.within !== undefined;
    const deadline = timed ? { hub, direct: true } : site.deadline && { ...site.deadline, direct: false };
    const moves = (index: number): boolean => node.kind !== "each" || ((threads[index]?.members ?? 0n) & spare) === 0n;
    const turn = scene.turns?.next(site.thread, scene.marks, (at) => moves(at) && !isBlocked(network, `${path}${at}/`));
    threads.forEach((thread, index) => {
      if (hasEnded(thread) || !moves(index) || (turn ?? index) !== index) return;
      const inTree: Site["inTree"] = (next, changes) => {
        const place = this.threads.resume({ frame, threads: threads.with(index, next) }, courseOf(changes, path));
        return site.inTree({ ...place, members, holder: this.threads.holder(hub) }, changes);
      };
      this.visit({ thread, path: `${path}${index}/`, deadline, inTree }, scene, found);
    });
    if (timed) found.push({ site, kind: "deadline", node });
  }

  /** The events that need not wait for the acknowledgements of a stream. */
  private stream(site: Site, scene: Scene, found: Move[]): void {
    const stream = streamAt(scene.network, site.path);
    if (!stream) return;
    for (const occurrence of this.at(site.thread.frame, scene)) {
      const { sender, sends, notices } = occurrence;
      if (notices.length > 0) continue;
      if (sender !== stream.sender || sends.length !== 1 || recipientsOf(occurrence) !== stream.audience) continue;
      if (stream.inFlight < this.window) found.push({ site, kind: "event", occurrence });
      else this.filledWindow = true;
    }
  }

  /** A grant is a step of its own only where it tells the holder who has won, and the winner's event may not. */
  private offer(site: Site, scene: Scene, found: Move[]): void {
    const { frame, holder, granted } = site.thread;
    const open = this.at(frame, scene).filter(({ sender }) => granted === undefined || sender === granted);
    const senders = listOf(unionOf(open.map(({ sender }) => only(sender))));
    const unseen = (one: Occurrence, agent: number): boolean =>
      one.sender !== agent && !includes(recipientsOf(one), agent);
    if (holder !== undefined && senders.length > 1 && open.some((one) => unseen(one, holder)))
      for (const to of senders) found.push({ site, kind: "grant", holder, to });
    else for (const occurrence of open) found.push({ site, kind: "event", occurrence });
  }
}
