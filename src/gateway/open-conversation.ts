// One open conversation: gives each state that its program can see a version, and makes the program's moves.
import type { Move } from "../machine/machine.js";
import type { AbandonedError } from "../runtime/abandonment.js";
import type { Seen } from "../runtime/host/handlers.js";
import type { Handle, OpenChoice } from "../runtime/host/handles/handle.js";
import { MoveError } from "../runtime/host/handles/move-error.js";
import { ArgumentsFor } from "../runtime/host/handles/sends.js";
import { invalidPick, readArguments } from "./arguments.js";
import type { Ending, Journal, Summary } from "./journal.js";
import { toJson } from "./json-payload.js";
import { Polls } from "./polls.js";
import { Problem } from "./problem.js";
import { ABANDONED, stateOf, type Choice, type State } from "./state.js";

export interface MoveRequest {
  readonly name: string;
  readonly arguments: readonly unknown[];
  readonly version: number | undefined;
  readonly member: string | undefined;
  readonly handler: string | undefined;
}

export interface Owner {
  readonly journal: Journal;
  /** The moves that can pick from a group. */
  readonly picking: ReadonlySet<string>;
  /** The `stream message`s that can come. */
  readonly streamed: ReadonlySet<string>;
  /** Resolves once the handle shows the choices that the events so far have opened. */
  caughtUp(id: string): Promise<unknown> | undefined;
  ended(id: string): void;
}

const encoder = new TextEncoder();

/** The version rises only when somebody looks, so the steps between two looks make no move stale. */
export class OpenConversation {
  readonly polls = new Polls();
  private handle: Handle | undefined = undefined;
  /** As of the version. The runtime gives each new choice a new object. */
  private shown: readonly OpenChoice<string>[] = [];
  /** Their moves are on their way. With a store, the handle shows them as open until the next commit. */
  private readonly taken = new Set<OpenChoice<string>>();
  /** The version at which a move for each was first refused as stale. */
  private readonly refusedAt = new WeakMap<OpenChoice<string>, number>();
  /** The version of the last event that was not streamed. */
  private unstreamedAt = 0;
  private ending: Ending | undefined = undefined;
  /** By something other than its choices. */
  private changed = true;
  private waking = false;

  constructor(
    private readonly owner: Owner,
    private summary: Summary,
  ) {}

  watch(handle: Handle): void {
    this.handle = handle;
    handle.subscribe(() => this.wakeSoon());
    handle.outcome.then(
      ({ final, early }) => this.end({ final, ...(early && { early }) }),
      // Otherwise the agent has closed, and the conversation is in its store.
      () => {
        const { error } = handle.snapshot();
        if (error) this.abandon(error);
      },
    );
  }

  abandon({ reason, agent, role, message }: Pick<AbandonedError, "reason" | "agent" | "role" | "message">): void {
    this.end({ final: ABANDONED, abandoned: { reason, agent: agent ?? null, role: role ?? null, detail: message } });
  }

  end(ending: Ending): void {
    if (this.ending) return;
    this.ending = ending;
    this.changed = true;
    this.owner.ended(this.publish().id);
    this.polls.wake();
  }

  receive(number: number, event: Seen): Promise<void> | undefined {
    const { id, version } = this.summary;
    if (!this.owner.streamed.has(event.message)) this.unstreamedAt = version + 1;
    this.change();
    return this.owner.journal.append(id, number, version + 1, encoder.encode(`,${toJson(event)}`));
  }

  countSent(count: number): void {
    // The journal must have it now, since the observer will not run again.
    this.summary = { ...this.summary, sent: Math.max(this.summary.sent, count) };
    this.owner.journal.save(this.summary);
    this.change();
  }

  isPast(after: number): boolean {
    const { version, ending } = this.publish();
    return version > after || ending !== undefined;
  }

  state(): State {
    const summary = this.publish();
    return stateOf(
      summary,
      this.shown.map((choice) => this.withCandidates(choice)),
    );
  }

  async abort(reason: string): Promise<void> {
    this.handle?.abort(reason);
    await this.handle?.outcome.catch(() => {});
  }

  /** Resolves once the move has happened. */
  async move(request: MoveRequest): Promise<void> {
    const { name, version, handler } = request;
    const choice = this.choiceFor(request);
    // A dialogue's moves have an order of their own, and so do not wait for those of another.
    const member = request.member ?? (version === undefined || choice?.interrupts ? undefined : choice?.members[0]);
    const send = this.sendOf(name, handler, member);
    if (!send) throw conflict("not-open", request, this.state());
    let move: Move | undefined;
    if (choice) this.taken.add(choice);
    try {
      await send(new ArgumentsFor((found) => readArguments((move = found), request.arguments)));
      this.change();
    } catch (error) {
      if (error instanceof MoveError) throw conflict(error.reason, request, this.state(), error);
      throw move && error instanceof RangeError ? invalidPick(move, error) : error;
    } finally {
      if (choice) this.taken.delete(choice);
      this.wakeSoon();
    }
  }

  /** A move with a version is for the choice that was shown. One without may be for a choice that is about to open. */
  private choiceFor(request: MoveRequest): OpenChoice<string> | undefined {
    const { name, version, member, handler } = request;
    const [first, other] = this.openChoices().filter(
      (one) =>
        one.moves.includes(name) &&
        (member === undefined || one.members.includes(member)) &&
        (handler ?? one.handler) === one.handler,
    );
    const choice = other ? undefined : first;
    if (version === undefined) return choice;
    const { version: current } = this.publish();
    if (version > current || (version < current && !(choice && this.isRetry(choice, version)))) {
      if (choice && !this.refusedAt.has(choice)) this.refusedAt.set(choice, current);
      throw conflict("stale", request, this.state());
    }
    if (!first) throw conflict("not-open", request, this.state());
    return choice;
  }

  /**
   * Under a fast stream, or in a busy region, every version is stale by the time that a move has it. So such events
   * refuse a choice once, and not again if the program has polled since.
   */
  private isRetry(choice: OpenChoice<string>, version: number): boolean {
    const hasPolled = version >= (this.refusedAt.get(choice) ?? Infinity);
    return hasPolled && (choice.interrupts === true || version >= this.unstreamedAt);
  }

  private sendOf(name: string, handler: string | undefined, member: string | undefined) {
    const { handle } = this;
    const inDialogue = member === undefined ? handle : handle?.dialogue(member);
    const { send = {} } = (handler === undefined ? inDialogue : handle?.choice(handler, member)) ?? {};
    return Object.hasOwn(send, name) ? send[name] : undefined;
  }

  private withCandidates(choice: OpenChoice<string>): Choice {
    const { handler, members, moves } = choice;
    const candidates = moves
      .filter((name) => this.owner.picking.has(name))
      .map((name) => [name, Reflect.get(Object(this.sendOf(name, handler, members[0])), "candidates")] as const);
    return candidates.length > 0 ? { ...choice, candidates: Object.fromEntries(candidates) } : choice;
  }

  private openChoices(): readonly OpenChoice<string>[] {
    return this.handle?.snapshot().choices.filter((choice) => !this.taken.has(choice)) ?? [];
  }

  private publish(): Summary {
    const { shown, summary, ending } = this;
    const open = this.openChoices();
    const isSame = open.length === shown.length && open.every((choice, index) => choice === shown[index]);
    if (summary.ending || (isSame && !this.changed)) return summary;
    this.changed = false;
    this.shown = open;
    this.summary = { ...summary, version: summary.version + 1, ending };
    this.owner.journal.save(this.summary);
    return this.summary;
  }

  private change(): void {
    this.changed = true;
    this.wakeSoon();
  }

  /** An event and the moves that it opens are several steps, and should reach a poll together. */
  private wakeSoon(): void {
    if (this.waking || this.polls.isEmpty) return;
    this.waking = true;
    const wake = (): void => {
      this.waking = false;
      this.polls.wake();
    };
    setImmediate(() => void Promise.resolve(this.owner.caughtUp(this.summary.id)).then(wake, wake));
  }
}

/** A move has not been made. The program is told where the conversation is now. */
export function conflict(
  reason: MoveError["reason"] | "stale",
  { name, version: given, member, handler }: MoveRequest,
  { version, moves, choices, final }: State,
  error?: MoveError,
): Problem {
  const where = (handler === undefined ? "" : ` for ${handler}`) + (member === undefined ? "" : ` with ${member}`);
  const why = {
    stale: `it is for version ${given}, but the conversation is at ${version}`,
    "not-open": `it is not open${where}; ${moves.length > 0 ? `the open moves are ${moves.join(", ")}` : "no move is"}`,
    ambiguous: 'it is open in several choices, so say which with "member" or "handler"',
    lost: "another event came first",
    ended: final === ABANDONED ? "the conversation was abandoned" : "the conversation has ended",
  }[reason];
  // Only the runtime knows whether a move was on its way when the conversation was abandoned.
  const detail = reason === "ended" && error ? error.message : `${name} was not sent: ${why}.`;
  return new Problem(reason, detail, { version, moves, choices, final });
}
