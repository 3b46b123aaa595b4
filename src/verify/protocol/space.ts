// The asynchronous model of a protocol. A package that the property cannot depend on arrives at once.
import type { Node, Protocol, Transition } from "../../joint/model.js";
import type { Space, StateBudget } from "../explicit/graph.js";
import { withCallees } from "../../joint/properties.js";
import { hasRegions } from "../../joint/regions.js";
import { agentOf, includes, listOf, only, unionOf, type Agents, type Names } from "../../joint/run/agents.js";
import type { Passage } from "../../joint/run/entries.js";
import { deliveriesOf, recipientsOf, type Occurrence } from "../../joint/run/occurrences.js";
import { Stepper, type Split } from "../../joint/run/stepper.js";
import type { Acquaintance } from "./acquaintance.js";
import type { Company } from "./cast.js";
import { withFairness, taskOf } from "./fairness.js";
import { Frames, tooDeep, type Frame } from "./frames.js";
import { Interrupts } from "./interrupts.js";
import { arrivalLine, moveLine, printDelivery } from "./lines.js";
import { actorOf, courseOf, type Changes, type Move, type Site } from "./move.js";
import { Moves } from "./moves.js";
import {
  bequeathed,
  isBetween,
  networkKey,
  overtaken,
  posted,
  sightOf,
  streamEnded,
  type Network,
  type Package,
} from "./network.js";
import type { Question } from "./question.js";
import { RegionNews } from "./region-news.js";
import type { Sight, Sights } from "./sights.js";
import { arrivals, arrive, noteCrossings, request, sendDue, signal, stopFor } from "./signals.js";
import { around, failing, indexOf, isStopped, OpenEntries, entriesKey } from "./open-entries.js";
import type { Symmetry } from "./symmetry.js";
import { hasEnded, lateMembers, threadKey, Threads, type Place, type Thread } from "./threads.js";
import type { Turns } from "./turns.js";
import { Chains, isStreamed, Points } from "./windows.js";
import type { Step, World } from "./world.js";

/** A world while a step changes it. */
interface Draft {
  readonly cast: Names;
  readonly opener: number | undefined;
  named: Agents;
  /** It names agents that a viewer may have met before, as the model has no others. */
  repeats: boolean;
  network: Network;
  readonly entries: OpenEntries;
  marks: bigint;
  seer: number | undefined;
  sight: string;
  /** Is given the path of a thread whose dialogues have ended. */
  readonly joined: (path: string) => void;
}

export interface Setting {
  readonly protocol: Protocol;
  readonly company: Company;
  readonly question: Question;
  readonly sights: Sights;
  readonly recursion: number;
  /** How many events of a stream may be in flight. By default one, which is lock-step. */
  readonly window?: number;
  readonly budget: StateBudget;
  /** Regions have members, and send marks, even if no viewer needs that. */
  readonly withMembers?: boolean;
  /** Without these three, the model has every member and every order of steps. */
  readonly acquaintance?: Acquaintance;
  readonly symmetry?: Symmetry;
  readonly turns?: Turns | undefined;
}

type EventMove = Move & { readonly occurrence: Occurrence };

/** Each agent beyond these makes a step cost a share of a state, so that a large cast does not take longer to refuse. */
const SMALL_CAST = 6;
const NAMED_AGENT_COST = 1 / 3;
const COUNTED_AGENT_COST = 1 / 24;

export class ProtocolSpace implements Space<World, Step> {
  /** What runs within the bounds have entered and taken. */
  readonly met = new Set<Node | Transition>();
  readonly chains = new Chains<string>();
  private readonly points = new Points();
  private readonly frames: Frames;
  private readonly stepper: Stepper<Frame>;
  private readonly threads: Threads;
  private readonly moves: Moves;
  private readonly question: Question;
  private readonly casts = new Map<Names, number>();
  private readonly hasRegions: boolean;

  constructor(private readonly setting: Setting) {
    this.question = setting.question;
    this.hasRegions = hasRegions(withCallees([setting.protocol]));
    this.frames = new Frames(this.question, setting.recursion);
    this.stepper = new Stepper(this.frames);
    this.threads = new Threads(this.stepper, (agent) => (this.question.isViewer(agent) ? agent : undefined));
    this.moves = new Moves(this.threads, setting.budget, setting.window ?? 1);
  }

  /** If not, a wider window gives the same model. */
  get filledWindow(): boolean {
    return this.moves.filledWindow;
  }

  get initial(): Iterable<World> {
    return this.starts();
  }

  key(world: World): string {
    const { cast, named, thread, unseen, network, entries, marks, passing, opener } = world;
    const rest =
      this.setting.symmetry?.of(world)?.key ??
      `${thread && threadKey(thread)} ${marks}${networkKey(network)}${entriesKey(entries)}`;
    return `${this.casts.get(cast)} ${passing} ${opener}${unseen ? "?" : named === 0n ? "" : `+${named}`} ${rest}`;
  }

  isCut({ thread, unseen }: World): boolean {
    return !thread || unseen;
  }

  steps(world: World): Step[] {
    return this.stepsOf(world, this.setting.turns);
  }

  /** The step of `world` that matches one of `same`, which differs from it at most in which member is which. */
  likeStep(world: World, same: World, index: number): Step {
    const wanted = this.steps(same)[index];
    const key = wanted && this.key(wanted.to);
    const steps = this.stepsOf(world, undefined).filter(
      ({ to, seer, sight }) => seer === wanted?.seer && sight === wanted?.sight && this.key(to) === key,
    );
    const step = steps.find(({ line }) => line()?.text === wanted?.line()?.text) ?? steps[0];
    if (!step) throw new Error("a step that was shown to exist was not found");
    return step;
  }

  private stepsOf(world: World, turns: Turns | undefined): Step[] {
    const { company, symmetry } = this.setting;
    const { thread, network, entries, marks, unseen } = world;
    const portrait = symmetry?.of(world);
    const kinds = portrait?.kinds ?? [];
    const [alike, spare] = [unionOf(kinds), unionOf(kinds.map((kind) => kind & (kind - 1n)))];
    const steps: Step[] = [];
    const recruits = (role: string, candidates: Agents): Iterable<Agents> => {
      const busy = ~candidates | unionOf(network.map(({ from, to }) => only(from) | only(to)));
      return company.recruits(role, busy, world.named, this.question.viewing !== 0n && !unseen);
    };
    const interrupts = entries.length > 0 ? new Interrupts(network, entries, this.question.viewing) : undefined;
    const moves = thread ? this.moves.from(thread, { network, marks, kinds, spare, turns, interrupts, recruits }) : [];
    for (const move of interrupts ? moves.flatMap((one) => this.inRegions(one, world, interrupts)) : moves)
      for (const stalls of move.kind === "event" && this.mayStall(move, world) ? [false, true] : [false]) {
        const actor = actorOf(move);
        const draft = this.draft(world, world.opener ?? this.threads.holder(actor) ?? -1);
        const taken = move.kind === "event" ? move.occurrence.transition : undefined;
        const to = this.settled(world, draft, () => this.apply(move, draft, stalls), taken);
        const cast = world.opener === undefined && draft.seer === actor ? ` ${this.casts.get(world.cast)}` : "";
        steps.push({
          to,
          move,
          task: taskOf(move, alike !== 0n),
          seer: unseen ? undefined : draft.seer,
          sight: draft.sight + cast,
          ended: draft.entries.ended,
          sent: draft.entries.marks,
          line: (naming = company) => moveLine(move, naming, !to.thread),
        });
      }
    for (const arrival of arrivals(network, entries)) {
      const ends = only(arrival.from) | only(arrival.to);
      if ((ends & spare) !== 0n) continue;
      const draft = this.draft(world);
      draft.marks |= arrive(draft, arrival);
      const seer = unseen ? undefined : this.threads.holder(arrival.to);
      const task = (ends & alike) === 0n ? `${arrival.from}>${arrival.to}` : ">";
      steps.push({
        to: this.settled(world, draft, () => thread),
        task: arrival.kind === "dismissal" ? undefined : task,
        seer,
        sight: seer === undefined ? "" : sightOf(network, arrival),
        line: (naming = company) => arrivalLine(arrival, naming),
      });
    }
    const agents = listOf(unionOf([...world.cast.values()])).length;
    const cost = portrait ? COUNTED_AGENT_COST : NAMED_AGENT_COST;
    this.setting.budget.spend(steps.length * Math.max(0, agents - SMALL_CAST) * cost);
    const waiting = (interrupts?.waiting ?? []).map((move) => ({ move, task: taskOf(move, alike !== 0n) }));
    return withFairness(steps, waiting, world, this.question.descent === "all");
  }

  /** What becomes of a move where regions are open: it can be held back, and an event can be lost. */
  private inRegions(move: Move, world: World, interrupts: Interrupts): Move[] {
    if (move.interruption) return [move];
    const { site } = move;
    const [actor, entries] = [actorOf(move), around(world.entries, site.path)];
    if (isStopped(entries, actor)) return [];
    const hasFailed = includes(failing(entries), actor);
    if (hasFailed && site.deadline) return [];
    const mayLose = interrupts.mayLose(site, actor);
    if (move.kind !== "event" || !(mayLose || hasFailed) || !this.tried(move, world)?.hasCrossed) return [move];
    return [...(hasFailed ? [] : [move]), ...(mayLose ? [{ ...move, kind: "lost" } as const] : [])];
  }

  private *starts(): Iterable<World> {
    const { protocol, company, acquaintance } = this.setting;
    for (const cast of company.casts(acquaintance?.anonymous ?? new Set())) {
      this.casts.set(cast, this.casts.size);
      const before = {
        cast,
        named: 0n,
        thread: undefined,
        unseen: false,
        network: [],
        entries: [],
        marks: 0n,
        passing: 0n,
        opener: undefined,
      };
      const draft = this.draft(before);
      const start = (passage?: Passage): Frame => this.stepper.start(protocol, cast, passage);
      yield this.settled(before, draft, () => ({
        ...this.placeAfter("", undefined, this.changes(draft), start),
        members: 0n,
        holder: undefined,
      }));
    }
  }

  private draft(world: World, opener = world.opener): Draft {
    const draft: Draft = {
      cast: world.cast,
      opener,
      named: world.named,
      repeats: false,
      network: world.network,
      entries: new OpenEntries(world.entries, this.question.viewing !== 0n || (this.setting.withMembers ?? false)),
      marks: world.marks,
      seer: undefined,
      sight: "",
      joined: (path) => (draft.network = bequeathed(draft.network, path, path)),
    };
    return draft;
  }

  private changes({ entries, joined }: Draft): Changes {
    return { joined, entries: this.hasRegions ? entries : undefined };
  }

  private settled(before: World, draft: Draft, advance: () => Thread | undefined, taken?: Transition): World {
    const { frames } = this;
    const { cast, opener } = draft;
    frames.reset();
    let thread: Thread | undefined;
    try {
      thread = advance();
    } catch (error) {
      if (error !== tooDeep) throw error;
      return {
        cast,
        named: 0n,
        thread,
        unseen: false,
        network: [],
        entries: [],
        marks: draft.marks | frames.lasting,
        passing: 0n,
        opener,
      };
    }
    const isWithin = !draft.repeats && frames.trail.every(({ recursion }) => recursion < Infinity);
    if (isWithin && !before.unseen) {
      for (const { node } of frames.trail) this.met.add(node);
      if (taken) this.met.add(taken).add(taken.from);
    }
    // What an agent is told names callers, and past the bound they are forgotten.
    const unseen = before.unseen || (!isWithin && this.question.viewing !== 0n);
    noteCrossings(draft, this.question.viewing !== 0n);
    // When a request or a stop arrives decides who can still send.
    const isIdle = ({ kind, marks, to }: Package): boolean =>
      (marks & ~draft.marks) === 0n && !this.question.isViewer(to) && kind !== "request" && kind !== "stop";
    sendDue(draft);
    for (let arrival; (arrival = arrivals(draft.network, draft.entries.open).find(isIdle)); sendDue(draft))
      arrive(draft, arrival);
    const { named, network, entries } = draft;
    const marks = draft.marks | frames.lasting;
    return { cast, named, thread, unseen, network, entries: entries.open, marks, passing: frames.passing, opener };
  }

  private apply(move: Move, draft: Draft, stalls: boolean): Thread {
    const { site } = move;
    const { entries } = draft;
    const actor = actorOf(move);
    const show = (text: string, ...agents: Agents[]): void => this.show(draft, actor, () => ({ text, agents }));
    switch (move.kind) {
      case "event":
        return this.send(move, draft, stalls);
      case "deadline":
      case "join":
        show(move.kind);
        return this.join(site, move.node, draft);
      case "grant":
        show(`grant ${move.to}`, only(move.to));
        return site.inTree({ ...site.thread, holder: undefined, granted: move.to }, this.changes(draft));
      case "lost": {
        const { occurrence } = move;
        this.show(draft, actor, () => this.setting.sights.ofSender(occurrence));
        this.noteSent(occurrence, draft);
        for (const to of listOf(recipientsOf(occurrence)))
          draft.network = posted(
            draft.network,
            signal("lost", actor, to, occurrence.transition.event.span, { blocks: site.path }),
          );
        break;
      }
      case "request": {
        const { entry, name } = move.interruption;
        show(`request ${name}`);
        this.seen(draft, entry.keeper, () => ({ text: "", agents: [only(actor)] }));
        entries.change(entry.key, ({ asked }) => ({ asked: asked | only(actor) }));
        draft.network = posted(draft.network, request(entry, actor, move.interrupt));
        break;
      }
      case "stop":
        show(`stop ${move.interruption.entry.key} ${indexOf(move.interrupt)}`);
        entries.change(move.interruption.entry.key, (entry) => ({
          stop: stopFor(entry, move.interrupt, move.dropping),
        }));
    }
    return site.inTree(site.thread, this.changes(draft));
  }

  /** The dialogues that have not ended are dropped. */
  private join(site: Site, node: Split, draft: Draft): Thread {
    const hub = agentOf(node.hub, site.thread.frame.names);
    site.thread.threads.forEach((thread, index) => {
      if (hasEnded(thread)) return;
      draft.network = bequeathed(draft.network, `${site.path}${index}/`, undefined);
      for (const to of listOf(thread.members)) {
        this.seen(draft, to, () => ({ text: "", agents: [only(hub)] }));
        draft.network = posted(draft.network, signal("drop", hub, to, node.span));
      }
    });
    const news = this.news(draft, site.path);
    draft.entries.endWithin(site.path);
    draft.entries.drop(lateMembers(site.thread), site.path);
    const place = this.threads.join(site.thread, courseOf(this.changes(draft), site.path));
    for (const mark of news?.marksAlone(node.span) ?? []) draft.network = posted(draft.network, mark);
    return site.inTree(
      { ...place, members: site.thread.members, holder: this.threads.holder(hub) },
      this.changes(draft),
    );
  }

  /** A member whose acknowledgement comes too late is dropped, which matters if the event would put it in a group. */
  private mayStall(move: EventMove, world: World): boolean {
    const { site, occurrence } = move;
    if (!site.deadline?.direct || site.deadline.hub !== occurrence.sender || recipientsOf(occurrence) === 0n)
      return false;
    const node = this.tried(move, world)?.node;
    return node?.kind === "end" && node.outcome !== undefined;
  }

  /** Where the event would lead. Undefined past the bound on recursion. */
  private tried(move: EventMove, world: World): { node: Node; hasCrossed: boolean } | undefined {
    const draft = this.draft(world);
    try {
      return { node: this.after(move, this.changes(draft)).frame.node, hasCrossed: draft.entries.hasCrossed };
    } catch (error) {
      if (error === tooDeep) return undefined;
      throw error;
    }
  }

  private after({ site: { thread, path }, occurrence, interruption }: EventMove, changes: Changes): Place {
    if (interruption) changes.entries?.endWithin(path);
    const frame = interruption?.frame ?? thread.frame;
    return this.placeAfter(path, occurrence, changes, (passage) => this.stepper.take(frame, occurrence, passage));
  }

  private placeAfter(
    path: string,
    occurrence: Occurrence | undefined,
    changes: Changes,
    go: (passage?: Passage) => Frame,
  ): Place {
    return this.threads.at(
      changes.entries ? changes.entries.step(path, occurrence, go) : go(),
      courseOf(changes, path),
    );
  }

  private noteSent({ sends }: Occurrence, draft: Draft): void {
    for (const { act, to } of sends) if (to !== 0n) draft.marks |= this.question.sent(act.message);
  }

  private news(draft: Draft, path: string): RegionNews | undefined {
    if (!this.hasRegions) return undefined;
    const { question, sights } = this.setting;
    return new RegionNews(draft, path, question.viewing, sights, (agent, sight) => this.seen(draft, agent, sight));
  }

  private send(move: EventMove, draft: Draft, stalled: boolean): Thread {
    const { question } = this;
    const { sights, company } = this.setting;
    const { site, occurrence, interruption } = move;
    const { sender } = occurrence;
    const { entries } = draft;
    const { caller } = interruption?.frame ?? site.thread.frame;
    const recipients = listOf(recipientsOf(occurrence));
    const hub = interruption?.entry.keeper ?? site.deadline?.hub;
    const news = this.news(draft, site.path);
    if (interruption) news?.dismiss(occurrence, interruption.entry.keeper, interruption.late);
    this.name(occurrence, draft);
    // Under a deadline, a member's event happens when the hub takes it, and so does an interrupt when the keeper does.
    const tentative = hub !== undefined && includes(recipientsOf(occurrence), hub);
    if (!tentative) this.show(draft, sender, () => sights.ofSender(occurrence));
    this.noteSent(occurrence, draft);
    draft.marks |= question.named(occurrence.transition);

    const joins: string[] = [];
    const place = this.after(move, { ...this.changes(draft), joined: (path) => joins.push(path) });
    // A keeper keeps the floor, or takes it, when a region ends.
    const closer = entries.ended[0]?.keeper;
    const alone = news?.marksAlone(occurrence.transition.event.span) ?? [];
    const marksWait = alone.length > 0 && sender !== closer && !tentative;
    const passes = recipients.length === 1 && sender !== closer && !this.moves.acts(sender, place);
    const streams = isStreamed(occurrence.transition) && !passes && !tentative && joins.length === 0;
    if (streams) this.noteStreamed(site.thread.frame, occurrence.transition, place.frame);
    else draft.network = streamEnded(draft.network, site.path, passes);
    joins.forEach(draft.joined);
    for (const delivery of deliveriesOf(occurrence)) {
      const { to, send } = delivery;
      const [message, { span }] = [printDelivery(delivery), send?.act ?? occurrence.transition.event];
      const marks = send ? question.got(to, send.act.message) : 0n;
      const joined = news?.joinedBy(to, sender) ?? [];
      const isWatched =
        question.isViewer(to) ||
        question.isViewer(sender) ||
        (marks & ~draft.marks) !== 0n ||
        marksWait ||
        joined.length > 0;
      // It would arrive at once, and so would the answer.
      if (!isWatched && !draft.network.some((one) => isBetween(one, sender, to))) continue;
      const told = this.seen(draft, to, () => sights.ofRecipient(occurrence, delivery, caller, company.lateRoleOf(to)));
      const sight = question.isViewer(to) ? `${told} ${passes}${news?.ofRecipient(to) ?? ""}` : "";
      const wants = question.isViewer(sender)
        ? `${!passes && this.moves.acts(to, place)}${news?.ofSender(sender) ?? ""}`
        : "";
      if (tentative) {
        this.show(draft, to, () => ({ text: `event ${sender} ${sight}`, agents: [] }));
        draft.marks |= marks;
        const own = question.isViewer(sender)
          ? `${this.seen(draft, sender, () => sights.ofSender(occurrence))} ${wants}`
          : "";
        const blocks = passes ? undefined : site.path;
        draft.network = posted(overtaken(draft.network, sender, to), {
          kind: "acceptance",
          from: to,
          to: sender,
          blocks,
          sight: own,
          marks: 0n,
          message,
          span,
        });
      } else {
        const reply = stalled ? undefined : wants;
        draft.network = posted(draft.network, {
          kind: "event",
          from: sender,
          to,
          blocks: site.path,
          sight,
          marks,
          passes,
          reply,
          audience: streams ? send?.to : undefined,
          about: joined.length > 0 ? joined.map(({ key }) => key) : undefined,
          joins: joined[0]?.keeper,
          sequel: marksWait ? alone : undefined,
          message,
          span,
        });
      }
    }
    if (!marksWait) for (const mark of alone) draft.network = posted(draft.network, mark);
    const holder = this.threads.holder(closer ?? (passes ? (recipients[0] ?? sender) : sender));
    return site.inTree({ ...place, members: site.thread.members, holder, stalled }, this.changes(draft));
  }

  /** The model lets agents that have left it stand for new ones, which only a viewer could notice. */
  private name({ picks }: Occurrence, draft: Draft): void {
    const { company } = this.setting;
    for (const [role, agents] of picks) {
      if (!company.reserves.has(role)) continue;
      if (company.lacks(agents)) throw tooDeep;
      const batch = company.batchesOf(agents);
      draft.marks &= ~this.question.gotBy(batch);
      if (this.question.viewing === 0n) continue;
      draft.repeats ||= (batch & draft.named) !== 0n;
      draft.named |= batch;
    }
  }

  private noteStreamed(from: Frame, transition: Transition, to: Frame): void {
    const { question, points } = this;
    const entered = this.frames.lasting & ~question.marksOf(from.node, !from.caller).once;
    this.chains.add(points.of(from), points.of(to), question.setBy(transition) | entered);
  }

  private show(draft: Draft, agent: number, sight: () => Sight): void {
    if (!this.question.isViewer(agent)) return;
    draft.seer = agent;
    draft.sight = this.seen(draft, agent, sight);
  }

  /** Empty unless the agent is a viewer. */
  private seen({ cast, opener }: Draft, agent: number, sight: () => Sight): string {
    if (!this.question.isViewer(agent)) return "";
    const { text, agents } = sight();
    for (const set of agents) this.setting.acquaintance?.sees(set, cast, this.question.viewing, opener === agent);
    return text;
  }
}
