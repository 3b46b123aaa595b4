// All the conversations of the gateway's role: those that the program opens, those that reach it, and those of its store.
import type { PlayedRole } from "../compiler/played-role.js";
import { picksOf } from "../machine/agents.js";
import { machineName } from "../machine/step.js";
import { textOf } from "../runtime/abandonment.js";
import type { Agent } from "../runtime/host/agent.js";
import type { Handle } from "../runtime/host/handles/handle.js";
import { checkKey } from "../runtime/host/handles/target.js";
import { movesOf } from "../runtime/host/role.js";
import { readCast } from "./cast.js";
import { conflict } from "./conflict.js";
import { listed, type Journal, type Summary } from "./journal.js";
import type { Limits } from "./limits.js";
import { MemoryJournal } from "./memory-journal.js";
import type { MoveRequest } from "./move-request.js";
import { OpenConversation, type Owner } from "./open-conversation.js";
import { Polls, type Wait } from "./polls.js";
import { inField, Problem } from "./problem.js";
import { Quota } from "./quota.js";
import { gatewayRole, receivedBy, type GatewayRole } from "./role.js";
import { stateOf, type State } from "./state.js";

export interface List {
  readonly version: number;
  readonly conversations: Iterable<Summary>;
}

export interface Poll extends Wait {
  readonly after: number;
}

interface Entry {
  readonly conversation: OpenConversation;
  /** Resolves once it has its handle, or with why it can have none. */
  readonly attached: Promise<Problem | undefined>;
}

export class Conversations implements Owner {
  readonly journal: Journal;
  readonly picking: ReadonlySet<string>;
  readonly streamed: ReadonlySet<string>;
  private readonly role: GatewayRole;
  private readonly open = new Map<string, Entry>();
  private readonly polls = new Polls();
  /** Only without a store. The agent would then keep each key for as long as it lives. */
  private readonly keys = new Map<string, Promise<string>>();
  private readonly keyOf = new Map<string, string>();
  private readonly polling: Quota;
  private readonly moving: Quota;
  private isClosing = false;

  constructor(
    private readonly agent: Agent,
    private readonly played: PlayedRole,
    private readonly limits: Limits,
    private readonly stored: Journal | undefined,
  ) {
    const { machines, own } = played;
    const picking = machines.flatMap(movesOf).filter((move) => picksOf(move).some(({ from }) => from !== undefined));
    this.picking = new Set(picking.map(({ name }) => name));
    this.streamed = new Set(receivedBy(machines).flatMap(({ name, stream }) => (stream ? name : [])));
    this.polling = new Quota("polls", limits);
    this.moving = new Quota("moves", limits);
    this.journal = stored ?? new MemoryJournal(limits, (id) => this.forgetKey(id));
    this.role = gatewayRole(machines, {
      began: (id) => void this.entryOf(id),
      received: (id, number, event) => this.entryOf(id)?.conversation.receive(number, event),
      sent: (id, count) => this.entryOf(id)?.conversation.countSent(count),
    });
    if (own.joins) agent.serve(this.role, { onAbandoned() {} });
    if (own.entry) agent.resume(this.role, { onAbandoned() {} });
    for (const summary of this.listOf(0, "open").conversations) this.takeUp(summary);
  }

  hasRoom(): boolean {
    return this.open.size < this.limits.open && this.journal.makeRoom();
  }

  /** Gives the id. */
  async begin(roles: Readonly<Record<string, unknown>>, key: string | undefined): Promise<string> {
    const { agent, role, stored } = this;
    const { own } = this.played;
    if (!own.entry) {
      const advice = "Poll GET /conversations?after=0 for those that reach it.";
      throw new Problem(
        "not-opener",
        `${machineName(own)} does not act first, so it cannot open a conversation. ${advice}`,
      );
    }
    const cast = inField("roles", () => readCast(own, roles, agent.name));
    if (key !== undefined) inField("key", () => checkKey(key));
    const known = key === undefined ? undefined : this.keys.get(key);
    if (known) return known;
    if (!this.hasRoom())
      throw new Problem("busy", "The gateway holds as many conversations or unread events as it can.");
    const begun = this.moving.hold(undefined, async () => {
      const handle = await agent.begin(role, { roles: cast, ...(stored && { key }) });
      if (!stored && key !== undefined) this.keyOf.set(handle.id, key);
      await this.entryOf(handle.id, handle)?.attached;
      return handle.id;
    });
    if (stored || key === undefined) return begun;
    this.keys.set(key, begun);
    begun.catch(() => this.keys.delete(key));
    return begun;
  }

  /** With `wait`, once there are any. */
  async list(wait?: Wait): Promise<List> {
    if (wait) await this.waitUntil("list", this.polls, () => this.open.size > 0, wait);
    return this.listOf(0, "open");
  }

  /** Those that have ended are in it too, or a short one could begin and end between two polls. */
  async listAfter({ after, ...wait }: Poll): Promise<List> {
    const { journal } = this;
    await this.waitUntil("list", this.polls, () => journal.lastListed > after, wait);
    return this.listOf(after, "all");
  }

  async poll(id: string, { after, ...wait }: Poll): Promise<State> {
    const conversation = await this.find(id);
    this.journal.acknowledge(id, Math.min(after, this.summaryOf(id).version));
    if (!conversation) return stateOf(this.summaryOf(id));
    await this.waitUntil(id, conversation.polls, () => conversation.isPast(after), wait);
    return conversation.state();
  }

  async move(id: string, request: MoveRequest): Promise<State> {
    const conversation = await this.find(id);
    if (!conversation) throw conflict("ended", request, stateOf(this.summaryOf(id)));
    await this.moving.hold(id, () => conversation.move(request));
    if (request.version !== undefined) this.journal.acknowledge(id, request.version);
    return conversation.state();
  }

  async abort(id: string, reason: string): Promise<State> {
    const conversation = await this.find(id);
    await conversation?.abort(reason);
    return conversation?.state() ?? stateOf(this.summaryOf(id));
  }

  /** Answers the polls that still wait. */
  close(): void {
    this.isClosing = true;
    this.polls.wake();
    for (const { conversation } of this.open.values()) conversation.polls.wake();
  }

  /** Without a store the steps are over already. With one, each has waited for a commit. */
  caughtUp(id: string): Promise<unknown> | undefined {
    return this.stored && this.agent.attach(this.role, id);
  }

  ended(id: string): void {
    this.open.delete(id);
  }

  private async waitUntil(id: string, polls: Polls, hasChanged: () => boolean, wait: Wait): Promise<void> {
    const isReady = (): boolean => hasChanged() || this.isClosing;
    if (wait.milliseconds > 0 && !isReady()) await this.polling.hold(id, () => polls.until(isReady, wait));
  }

  private listOf(after: number, which: "open" | "all"): List {
    const version = this.journal.lastListed;
    return { version, conversations: listed(this.journal, after, version, which) };
  }

  /** Undefined if it has ended. */
  private async find(id: string): Promise<OpenConversation | undefined> {
    const problem = await this.open.get(id)?.attached;
    if (problem) throw problem;
    return this.open.get(id)?.conversation;
  }

  private summaryOf(id: string): Summary {
    const summary = this.journal.find(id);
    if (summary) return summary;
    throw new Problem("not-found", "The gateway has no conversation with that id, or no longer keeps it.");
  }

  private entryOf(id: string, handle?: Handle): Entry | undefined {
    const { journal } = this;
    if (this.open.has(id) || journal.find(id)) return this.open.get(id);
    // From the clock, so that a program's place in the list still holds after a restart without a store.
    const listedAt = Math.max(journal.lastListed + 1, Date.now());
    const summary = { id, listedAt, version: 0, sent: 0, ending: undefined };
    journal.save(summary);
    queueMicrotask(() => this.polls.wake());
    return this.takeUp(summary, handle);
  }

  private takeUp(summary: Summary, given?: Handle): Entry {
    const conversation = new OpenConversation(this, summary);
    const entry = { conversation, attached: this.attach(conversation, summary.id, given) };
    this.open.set(summary.id, entry);
    return entry;
  }

  private async attach(conversation: OpenConversation, id: string, given?: Handle): Promise<Problem | undefined> {
    try {
      conversation.watch(given ?? (await this.agent.attach(this.role, id)));
    } catch (error) {
      if (!(error instanceof RangeError)) return new Problem("parked", `It cannot go on now: ${textOf(error)}.`);
      const message = "The conversation is no longer in the store.";
      conversation.abandon({ reason: "restarted", agent: this.agent.name, role: undefined, message });
    }
    return undefined;
  }

  private forgetKey(id: string): void {
    const key = this.keyOf.get(id);
    this.keyOf.delete(id);
    if (key !== undefined) this.keys.delete(key);
  }
}
