// The host of one conversation: it holds the state, steps it, and runs the effects.
import { finalsOf } from "../../machine/ending.js";
import { AbandonedError, type Cause } from "../abandonment.js";
import type { Writer } from "../bytes.js";
import type { Clock, Timer } from "../clock.js";
import { isDeferred } from "../core/deferred.js";
import { findPeer } from "../core/delivery.js";
import type { Effects, FloorRequest, Input, MessageWatcher } from "../core/effects.js";
import { placed } from "../core/lists.js";
import {
  ROOT,
  type Groups,
  type Prompt,
  type Seen,
  type Settings,
  type State,
  type Task,
  type Thread,
} from "../core/state.js";
import { initialState, step } from "../core/step.js";
import type { Tracer } from "../core/trace.js";
import type { Debtor, Link } from "../link/link.js";
import { at, type Program } from "../program/program.js";
import type { Admission, Place } from "./admission.js";
import type { Agenda, Job } from "./agenda.js";
import { ConversationContext } from "./context.js";
import type { Outcome } from "./handlers.js";
import type { ClockHolds } from "./handles/clock-holds.js";
import { Ledger } from "./ledger.js";
import { LivePrompt } from "./prompt.js";
import type { Callback, RoleCode } from "./role.js";
import { Scopes } from "./scopes.js";
import { grantCall, HandlerCall, TaskCall, type CodeOwner } from "./user-code.js";

/** What all of an agent's conversations share. */
export interface Host {
  readonly clock: Clock;
  readonly agenda: Agenda;
  readonly admission: Admission;
  readonly holds: ClockHolds;
  readonly trace: Tracer | undefined;
  /** Gives the state for the next step. Tests write it to bytes and read it back here. */
  readonly afterStep: ((state: State, program: Program) => State) | undefined;
  link(peer: string): Link;
  /** Has the debtor settle at the end of this instant, so that a prompt request can take its acknowledgement along. */
  settleSoon(debtor: Debtor): void;
  /** The link leads to a member that has been dropped. */
  doubt(link: Link): void;
  /** The conversation has begun to linger, is over, or has its outcome. */
  retired(conversation: LiveConversation): void;
  ended(conversation: LiveConversation): void;
}

/** How a role is played, in one conversation or in all that it serves. */
export interface Terms {
  readonly code: RoleCode;
  readonly settings: Settings;
  readonly input: unknown;
  readonly resolve: (outcome: Outcome<string, unknown>) => void;
  readonly reject: (error: AbandonedError) => void;
  /** Those two are role code, so neither is called for an agent that has had only notices. */
  readonly onlyIfStarted?: boolean;
}

/** Hears of a conversation on behalf of its handles. It runs no user code, and shows nothing but through `announce`. */
export interface ConversationWatcher extends MessageWatcher {
  decided(conversation: LiveConversation, prompt: number, won: boolean): void;
  ended(result: Outcome<string, unknown> | AbandonedError): void;
  /** A step is over, or the running task has returned a promise. The other calls come within a step. */
  stepped(conversation: LiveConversation): void;
}

/** The way to one peer of one conversation. */
class Route implements Debtor {
  /** The link, or the end of this instant, will have it settle. */
  owed: "later" | "soon" | undefined = undefined;

  constructor(
    private readonly conversation: LiveConversation,
    readonly peer: number,
    public link: Link,
  ) {}

  settle(): void {
    const { conversation, peer } = this;
    const { told, received } = at(conversation.state.peers, peer);
    this.owed = undefined;
    if (told < received) conversation.apply({ type: "acknowledge", peer });
  }
}

export class LiveConversation implements Effects, CodeOwner {
  state: State;
  readonly program: Program;
  readonly scopes: Scopes;
  readonly rounds: Ledger | undefined;
  error: AbandonedError | undefined = undefined;
  /** If a peer has opened it. */
  place: Place | undefined = undefined;
  nextInBucket: LiveConversation | undefined = undefined;
  watcher: ConversationWatcher | undefined = undefined;
  /** By peer. Most conversations have only the first, and need no list. */
  private firstRoute: Route | undefined = undefined;
  private routes: (Route | undefined)[] | undefined = undefined;
  /** The prompts that are undecided. There is seldom more than one. */
  private prompt: LivePrompt | undefined = undefined;
  private otherPrompts: Map<number, LivePrompt> | undefined = undefined;
  private running: TaskCall | undefined = undefined;
  private timer: Timer | undefined = undefined;
  private madeContext: ConversationContext | undefined = undefined;

  constructor(
    private readonly host: Host,
    private terms: Terms,
    id: string,
    opens: boolean,
    seed: number,
    /** How many the agent has had before it. */
    readonly number: number,
  ) {
    const { program, observesMessages } = terms.code;
    this.state = initialState(program, terms.settings, id, opens, seed);
    this.program = program;
    this.scopes = new Scopes(terms.input, !program.has[program.root.hooks.init]);
    this.rounds = observesMessages ? new Ledger() : undefined;
  }

  get tag(): number {
    return this.state.tag;
  }

  get trace(): Tracer | undefined {
    return this.host.trace;
  }

  get clock(): Clock {
    return this.host.clock;
  }

  get callbacks(): readonly (Callback | undefined)[] {
    return this.terms.code.callbacks;
  }

  get context(): ConversationContext {
    if (this.madeContext) return this.madeContext;
    const context = (this.madeContext = new ConversationContext(this.state.id, this.state.settings.self, this));
    if (this.error) ConversationContext.abandon(context, this.error);
    return context;
  }

  /** Whether the tasks wait for a promise of user code. */
  get isWaiting(): boolean {
    return this.running?.isWaiting ?? false;
  }

  /** One step. The user code that it asks for waits on the agenda. */
  apply(input: Input, now = this.host.clock.now()): void {
    const { host, program } = this;
    const { idleAt } = this.state;
    step(program, this.state, input, now, this);
    if (host.afterStep) this.state = host.afterStep(this.state, program);
    if (program.outside) host.holds.review(program, this.state);
    this.watcher?.stepped(this);
    if (!this.place) return;
    const { resting, task, part, phase } = this.state;
    if (part === "ended" && phase !== "finishing") return this.releasePlace();
    const rests = resting && !task;
    const restsOn = rests && this.place.restsSince !== undefined && this.state.idleAt === idleAt;
    if (program.service && !restsOn) host.admission.setResting(this.place, rests);
  }

  /** One step, and then the user code. */
  take(input: Input): void {
    this.apply(input);
    this.host.agenda.flush();
  }

  /** All that handles show of a step is shown by such a job. */
  announce(job: Job): void {
    this.host.agenda.add(job);
  }

  waits(): void {
    this.watcher?.stepped(this);
  }

  abort(detail: string, error?: unknown): void {
    this.take({ type: "abort", cause: { reason: "aborted", agent: this.state.settings.self, detail, error } });
  }

  endEarly(): void {
    this.releasePlace();
    this.apply({ type: "idle" });
  }

  /** The way to a peer that the conversation has had to do with. */
  routeOf(peer: number): Route | undefined {
    return peer === 0 ? this.firstRoute : this.routes?.[peer - 1];
  }

  /** The peer that the conversation reaches over this link. */
  peerOn(link: Link): number | undefined {
    const peer = findPeer(this.state, link.peer)?.index;
    return peer !== undefined && this.routeOf(peer)?.link === link ? peer : undefined;
  }

  route(peer: number, link?: Link): Route {
    const known = this.routeOf(peer);
    if (known) return known;
    const route = new Route(this, peer, link ?? this.host.link(at(this.state.peers, peer).name));
    if (peer === 0) this.firstRoute = route;
    else this.routes = placed(this.routes ?? [], peer - 1, route);
    return route;
  }

  begin(peer: number): Writer {
    return this.route(peer).link.begin();
  }

  commit(peer: number, quiet: boolean): void {
    this.route(peer).link.commit(quiet, this.state.tag);
  }

  owe(peer: number, urgent: boolean): void {
    const route = this.route(peer);
    if (route.owed === "soon" || (route.owed && !urgent)) return;
    route.owed = urgent ? "soon" : "later";
    if (urgent) this.host.settleSoon(route);
    else route.link.owe(route);
  }

  dropped(peer: number): void {
    const route = this.route(peer);
    // The link may have ended only because it led to an earlier life of the member.
    if (route.link.ended) route.link = this.host.link(route.link.peer);
    this.host.doubt(route.link);
  }

  ask({ id: thread, top }: Thread, { id, moves }: Prompt, last: Seen | undefined, groups: Groups): void {
    const prompt = new LivePrompt(this, thread, id, at(this.program.views, top.view), moves, top.names);
    if (this.prompt) (this.otherPrompts ??= new Map()).set(id, prompt);
    else this.prompt = prompt;
    this.host.agenda.add(new HandlerCall(this, prompt, top.scope, last, groups));
  }

  call(task: Exclude<Task, { kind: "ask" }>): void {
    this.host.agenda.add((this.running = new TaskCall(this, task)));
  }

  decide(id: number, won: boolean): void {
    const { prompt, otherPrompts } = this;
    this.watcher?.decided(this, id, won);
    if (prompt?.id === id) {
      this.prompt = undefined;
      return prompt.decide(won);
    }
    // A move without a handler has none, nor has one whose handler is `outside`.
    otherPrompts?.get(id)?.decide(won);
    if (otherPrompts?.delete(id) && otherPrompts.size === 0) this.otherPrompts = undefined;
  }

  giveUp(): void {
    this.running?.giveUp();
  }

  arbitrate(thread: number, callback: number, scope: number, requests: readonly FloorRequest[]): void {
    this.host.agenda.add(grantCall(this, thread, at(this.callbacks, callback), scope, requests));
  }

  wakeAt(time: number | undefined): void {
    const { clock, agenda } = this.host;
    this.timer?.cancel();
    this.timer = undefined;
    if (time === undefined) return;
    this.timer = clock.after(Math.max(0, time - clock.now()), () => {
      // The clock's sum of the delay and its own time can be rounded down.
      this.apply({ type: "deadline" }, Math.max(time, clock.now()));
      agenda.flush();
    });
  }

  abandoned(cause: Cause): void {
    const { name, roles } = this.program.root.source.protocol;
    const role = roles.find((other) => other.name === cause.role);
    const shown = { ...cause, role: role?.name };
    this.error = new AbandonedError(this.state.id, `${name} conversation`, shown, role?.least !== undefined);
    if (this.madeContext) ConversationContext.abandon(this.madeContext, this.error);
  }

  ended(): void {
    const { terms, scopes, state } = this;
    this.host.ended(this);
    if (!terms.onlyIfStarted || !isDeferred(state, ROOT)) this.settle();
    this.watcher?.ended(this.error ?? this.outcome());
    // It may linger for minutes, and must not keep the application's data alive.
    scopes.data = scopes.input = this.running = undefined;
    if (state.phase !== "over") this.terms = { ...terms, input: undefined, resolve() {}, reject() {} };
  }

  retired(): void {
    this.host.retired(this);
  }

  private settle(): void {
    const { terms, error } = this;
    if (error) terms.reject(error);
    else terms.resolve(this.outcome());
  }

  private outcome(): Outcome<string, unknown> {
    const { data } = this.scopes;
    const { final = "", early } = this.state;
    return early ? { final, finals: finalsOf(final), data, early } : { final, finals: finalsOf(final), data };
  }

  private releasePlace(): void {
    if (this.place) this.host.admission.release(this.place);
    this.place = undefined;
  }
}
