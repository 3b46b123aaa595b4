// The asynchronous model of a protocol. A package that the property cannot depend on arrives at once.
import type { Protocol } from "../../joint/model.js";
import type { Space, StateBudget } from "../explicit/graph.js";
import { agentOf, includes, listOf, type Names } from "./agents.js";
import type { Company } from "./cast.js";
import { Frames, hasEnded, threadKey, tooDeep, type Thread } from "./frames.js";
import { arrivalLine, moveLine } from "./lines.js";
import { Moves, passageOf, recipientsOf, type Effects, type Move, type Site } from "./moves.js";
import { bequeathed, delivered, heads, networkKey, overtaken, posted, sightOf, type Network } from "./network.js";
import type { Occurrence } from "./occurrences.js";
import type { Question } from "./question.js";
import type { Sights } from "./sights.js";
import type { Step, World } from "./world.js";

/** A world while a step changes it. */
interface Draft extends Effects {
  network: Network;
  marks: bigint;
  passing: bigint;
  seer: number | undefined;
  sight: string;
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
  private readonly moves: Moves;
  private readonly question: Question;
  private readonly casts = new Map<Names, number>();

  constructor(private readonly setting: Setting) {
    this.question = setting.question;
    this.frames = new Frames(setting.recursion, (agent) => this.question.isViewer(agent), setting.descends);
    this.moves = new Moves(this.frames, setting.budget);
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
        const to = this.settled({ ...world, opener: world.opener ?? this.frames.holder(actor) ?? -1 }, draft, () =>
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
      const seer = this.frames.holder(arrival.to);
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
        frame: this.frames.enter(protocol.entry.to, cast, undefined, passageOf(draft, "")),
        members: 0n,
      }));
    }
  }

  private draft({ network, marks }: World): Draft {
    const draft: Draft = {
      network,
      marks,
      passing: 0n,
      seer: undefined,
      sight: "",
      entered: (node, outermost) => {
        const { lasting, passing } = this.question.entered(node, outermost);
        draft.marks |= lasting;
        draft.passing |= passing;
      },
      joined: (path) => (draft.network = bequeathed(draft.network, path, path)),
    };
    return draft;
  }

  private settled({ cast, opener }: World, draft: Draft, advance: () => Thread | undefined): World {
    let thread: Thread | undefined;
    try {
      thread = advance();
    } catch (error) {
      if (error !== tooDeep) throw error;
      return { cast, thread, network: [], marks: draft.marks, passing: 0n, opener };
    }
    let { network } = draft;
    const isIdle = ({ to, marks }: Network[number]): boolean =>
      (marks & ~draft.marks) === 0n && !this.question.isViewer(to);
    for (let arrival; (arrival = heads(network).find(isIdle));) network = delivered(network, arrival);
    return { cast, thread, network, marks: draft.marks, passing: draft.passing, opener };
  }

  private apply(move: Move, draft: Draft, stalls: boolean): Thread {
    const { site } = move;
    if (move.kind === "event") return this.send(site, move.occurrence, draft, stalls);
    this.show(draft, actorOf(move), () => (move.kind === "grant" ? `grant ${move.to}` : "deadline"));
    if (move.kind === "grant") return site.inTree({ ...site.thread, holder: undefined, granted: move.to }, draft);
    const hub = actorOf(move);
    site.frame.threads.forEach((thread, index) => {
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
    const passage = passageOf(draft, site.path);
    const frame = site.inThread(this.frames.join(move.node, site.frame, site.caller, passage), passage);
    return site.inTree({ frame, members: site.thread.members, holder: this.frames.holder(hub) }, draft);
  }

  /** A member whose acknowledgement comes too late is dropped, which matters if the event would put it in a group. */
  private mayStall(site: Site, occurrence: Occurrence): boolean {
    if (!site.guard?.direct || site.guard.hub !== occurrence.sender || recipientsOf(occurrence) === 0n) return false;
    try {
      const { node } = this.after(site, occurrence, { entered() {}, joined() {} });
      return node.kind === "end" && node.outcome !== undefined;
    } catch (error) {
      if (error === tooDeep) return false;
      throw error;
    }
  }

  private after(site: Site, { transition, names }: Occurrence, effects: Effects): Thread["frame"] {
    const passage = passageOf(effects, site.path);
    return site.inThread(this.frames.enter(transition.to, names, site.caller, passage), passage);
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

    const frame = this.after(site, occurrence, draft);
    const passes = recipients.length === 1 && !this.moves.acts(sender, frame);
    for (const send of sends)
      for (const to of listOf(send.to)) {
        const {
          span,
          message: { name: message },
        } = send.act;
        const sight = question.isViewer(to) ? `${sights.ofRecipient(occurrence, send, to, site.caller)} ${passes}` : "";
        const marks = question.got(to, message);
        const wants = question.isViewer(sender) ? String(!passes && this.moves.acts(to, frame)) : "";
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
    const holder = this.frames.holder(passes ? (recipients[0] ?? sender) : sender);
    return site.inTree({ frame, members: site.thread.members, holder, stalled }, draft);
  }

  private show(draft: Draft, agent: number, sight: () => string): void {
    if (!this.question.isViewer(agent)) return;
    draft.seer = agent;
    draft.sight = sight();
  }
}

function actorOf(move: Move): number {
  if (move.kind === "deadline") return agentOf(move.node.hub, move.site.frame.names);
  return move.kind === "grant" ? move.holder : move.occurrence.sender;
}
