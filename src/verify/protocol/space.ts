// The asynchronous model of a protocol. A package that the property cannot depend on arrives at once.
import type { Protocol } from "../../joint/model.js";
import type { Space, StateBudget } from "../explicit/graph.js";
import { agentOf, includes, listOf, type Names } from "../../joint/run/agents.js";
import { recipientsOf, type Occurrence } from "../../joint/run/occurrences.js";
import { Stepper } from "../../joint/run/stepper.js";
import type { Company } from "./cast.js";
import { Frames, tooDeep, type Frame } from "./frames.js";
import { arrivalLine, moveLine } from "./lines.js";
import { Moves, type Move, type Site } from "./moves.js";
import { bequeathed, delivered, heads, networkKey, overtaken, posted, sightOf, type Network } from "./network.js";
import type { Question } from "./question.js";
import type { Sights } from "./sights.js";
import { hasEnded, threadKey, Threads, type Place, type Thread } from "./threads.js";
import type { Step, World } from "./world.js";

/** A world while a step changes it. */
interface Draft {
  network: Network;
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
  readonly descends: boolean;
  readonly budget: StateBudget;
}

export class ProtocolSpace implements Space<World> {
  private readonly frames: Frames;
  private readonly stepper: Stepper<Frame>;
  private readonly threads: Threads;
  private readonly moves: Moves;
  private readonly question: Question;
  private readonly casts = new Map<Names, number>();

  constructor(private readonly setting: Setting) {
    this.question = setting.question;
    this.frames = new Frames(this.question, setting.recursion, setting.descends);
    this.stepper = new Stepper(this.frames);
    this.threads = new Threads(this.stepper, (agent) => (this.question.isViewer(agent) ? agent : undefined));
    this.moves = new Moves(this.threads, setting.budget);
  }

  get initial(): Iterable<World> {
    return this.starts();
  }

  key({ cast, thread, network, marks, passing, opener }: World): string {
    return `${this.casts.get(cast)} ${thread && threadKey(thread)} ${marks} ${passing} ${opener}${networkKey(network)}`;
  }

  isCut({ thread }: World): boolean {
    return !thread;
  }

  steps(world: World): Step[] {
    const { company } = this.setting;
    const { thread, network } = world;
    const steps: Step[] = [];
    for (const move of thread ? this.moves.from(thread, network) : [])
      for (const stalls of move.kind === "event" && this.mayStall(move.site, move.occurrence)
        ? [false, true]
        : [false]) {
        const draft = this.draft(world);
        const actor = actorOf(move);
        const to = this.settled({ ...world, opener: world.opener ?? this.threads.holder(actor) ?? -1 }, draft, () =>
          this.apply(move, draft, stalls),
        );
        const cast = world.opener === undefined && draft.seer === actor ? ` ${this.casts.get(world.cast)}` : "";
        const task = move.site.path + (move.kind === "deadline" ? "!" : "");
        steps.push({
          to,
          move,
          task,
          seer: draft.seer,
          sight: draft.sight + cast,
          line: () => moveLine(move, company, this.isCut(to)),
        });
      }
    for (const arrival of heads(network)) {
      const draft = { ...this.draft(world), network: delivered(network, arrival), marks: world.marks | arrival.marks };
      const seer = this.threads.holder(arrival.to);
      steps.push({
        to: this.settled(world, draft, () => thread),
        task: `${arrival.from}>${arrival.to}`,
        seer,
        sight: seer === undefined ? "" : sightOf(network, arrival),
        line: () => arrivalLine(arrival, company),
      });
    }
    return steps.length > 0
      ? steps
      : [{ to: { ...world, passing: 0n }, task: "", seer: undefined, sight: "", line: () => undefined }];
  }

  private *starts(): Iterable<World> {
    const { protocol, company } = this.setting;
    for (const cast of company.casts(this.question.viewers.length > 0)) {
      this.casts.set(cast, this.casts.size);
      const before: World = { cast, thread: undefined, network: [], marks: 0n, passing: 0n, opener: undefined };
      const draft = this.draft(before);
      yield this.settled(before, draft, () => ({
        ...this.threads.at(this.stepper.start(protocol, cast), () => {}),
        members: 0n,
        holder: undefined,
      }));
    }
  }

  private draft({ network, marks }: World): Draft {
    const draft: Draft = {
      network,
      marks,
      seer: undefined,
      sight: "",
      joined: (path) => (draft.network = bequeathed(draft.network, path, path)),
    };
    return draft;
  }

  private settled({ cast, opener }: World, draft: Draft, advance: () => Thread | undefined): World {
    const { frames } = this;
    frames.lasting = frames.passing = 0n;
    let thread: Thread | undefined;
    try {
      thread = advance();
    } catch (error) {
      if (error !== tooDeep) throw error;
      return { cast, thread, network: [], marks: draft.marks | frames.lasting, passing: 0n, opener };
    }
    let { network } = draft;
    const isIdle = ({ to, marks }: Network[number]): boolean =>
      (marks & ~draft.marks) === 0n && !this.question.isViewer(to);
    for (let arrival; (arrival = heads(network).find(isIdle));) network = delivered(network, arrival);
    return { cast, thread, network, marks: draft.marks | frames.lasting, passing: frames.passing, opener };
  }

  private apply(move: Move, draft: Draft, stalls: boolean): Thread {
    const { site } = move;
    if (move.kind === "event") return this.send(site, move.occurrence, draft, stalls);
    this.show(draft, actorOf(move), () => (move.kind === "grant" ? `grant ${move.to}` : "deadline"));
    if (move.kind === "grant")
      return site.inTree({ ...site.thread, holder: undefined, granted: move.to }, draft.joined);
    const hub = actorOf(move);
    site.thread.threads.forEach((thread, index) => {
      if (hasEnded(thread)) return;
      draft.network = bequeathed(draft.network, `${site.path}${index}/`, undefined);
      for (const to of listOf(thread.members))
        draft.network = posted(draft.network, {
          kind: "drop",
          from: hub,
          to,
          blocks: undefined,
          sight: "",
          marks: 0n,
          message: "",
          span: move.node.span,
        });
    });
    const place = this.threads.join(site.thread, () => draft.joined(site.path));
    return site.inTree({ ...place, members: site.thread.members, holder: this.threads.holder(hub) }, draft.joined);
  }

  /** A member whose acknowledgement comes too late is dropped, which matters if the event would put it in a group. */
  private mayStall(site: Site, occurrence: Occurrence): boolean {
    if (!site.guard?.direct || site.guard.hub !== occurrence.sender || recipientsOf(occurrence) === 0n) return false;
    try {
      const { node } = this.after(site, occurrence, () => {}).frame;
      return node.kind === "end" && node.outcome !== undefined;
    } catch (error) {
      if (error === tooDeep) return false;
      throw error;
    }
  }

  private after({ thread, path }: Site, occurrence: Occurrence, joined: Draft["joined"]): Place {
    return this.threads.at(this.stepper.take(thread.frame, occurrence), () => joined(path));
  }

  private send(site: Site, occurrence: Occurrence, draft: Draft, stalled: boolean): Thread {
    const { question } = this;
    const { sights } = this.setting;
    const { sender, sends } = occurrence;
    const recipients = listOf(recipientsOf(occurrence));
    const hub = site.guard?.hub;
    // Under a deadline, a member's event happens when the hub takes it.
    const tentative = hub !== undefined && includes(recipientsOf(occurrence), hub);
    if (!tentative) this.show(draft, sender, () => sights.ofSender(occurrence));
    for (const { act, to } of sends) if (to !== 0n) draft.marks |= question.sent(act.message.name);

    const place = this.after(site, occurrence, draft.joined);
    const passes = recipients.length === 1 && !this.moves.acts(sender, place);
    for (const send of sends)
      for (const to of listOf(send.to)) {
        const {
          span,
          message: { name: message },
        } = send.act;
        const sight = question.isViewer(to)
          ? `${sights.ofRecipient(occurrence, send, to, site.thread.frame.caller)} ${passes}`
          : "";
        const marks = question.got(to, message);
        const wants = question.isViewer(sender) ? String(!passes && this.moves.acts(to, place)) : "";
        if (tentative) {
          this.show(draft, to, () => `event ${sender} ${sight}`);
          draft.marks |= marks;
          const own = question.isViewer(sender) ? `${sights.ofSender(occurrence)} ${wants}` : "";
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
            message,
            span,
          });
        }
      }
    const holder = this.threads.holder(passes ? (recipients[0] ?? sender) : sender);
    return site.inTree({ ...place, members: site.thread.members, holder, stalled }, draft.joined);
  }

  private show(draft: Draft, agent: number, sight: () => string): void {
    if (!this.question.isViewer(agent)) return;
    draft.seer = agent;
    draft.sight = sight();
  }
}

function actorOf(move: Move): number {
  if (move.kind === "deadline") return agentOf(move.node.hub, move.site.thread.frame.names);
  return move.kind === "grant" ? move.holder : move.occurrence.sender;
}
