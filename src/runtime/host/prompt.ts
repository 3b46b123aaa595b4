// A prompt as its handler sees it, and the signal and the promise that tell what becomes of its answer.
import type { Names } from "../../machine/agents.js";
import type { Input } from "../core/effects.js";
import { byName } from "../core/names.js";
import type { Slots, State } from "../core/state.js";
import { at, type LoadedMove, type LoadedView, type Program } from "../program/program.js";
import { PASS, sendObject } from "./choice.js";
import type { Conversation, Pass, Seen } from "./handlers.js";

export interface PromptOwner {
  readonly program: Program;
  readonly state: State;
  readonly context: Conversation;
  take(input: Input): void;
  /** The idempotency key of a call of user code. */
  keyOf(call: string): string;
}

/** Names the call among those of its conversation at this agent. */
export function handlerCall(prompt: number): string {
  return `h${prompt}`;
}

/** The host's side of a prompt whose handler is called. */
export class LivePrompt<Owner extends PromptOwner = PromptOwner> {
  /** Whether the choice has happened, once that is certain. */
  result: boolean | undefined = undefined;
  /** Ends the hold on the clock. A handler that has lost is not waited for, since it may never return. */
  release: (() => void) | undefined = undefined;
  /** The handler has returned a promise that is pending. */
  thinking = false;
  keyIsRead = false;
  private controller: AbortController | undefined = undefined;
  private outcome: { readonly promise: Promise<boolean>; resolve?: (won: boolean) => void } | undefined = undefined;

  constructor(
    readonly owner: Owner,
    readonly thread: number,
    readonly id: number,
    readonly view: LoadedView,
    readonly offered: readonly number[],
    /** As they were when the handler was asked. */
    readonly slots: Slots,
  ) {}

  get moves(): LoadedMove[] {
    return this.offered.map((id) => at(this.owner.program.moves, id));
  }

  get names(): Names {
    return byName(this.view.machine, this.slots);
  }

  get isAwaited(): boolean {
    return this.thinking || this.controller !== undefined || this.outcome !== undefined;
  }

  /** Its signal is to abort. An interrupt that has won has ended its region, for which the signal also stands. */
  private get isOver(): boolean {
    return this.result === false || (this.result === true && this.view.source.region !== undefined);
  }

  /** This process will not learn what becomes of it, so `won` never settles. */
  cancel(): void {
    this.outcome = { promise: new Promise(() => {}) };
    this.decide(false);
  }

  decide(won: boolean): void {
    this.result = won;
    this.release?.();
    this.outcome?.resolve?.(won);
    // Listeners are user code, which must not run in the middle of a step.
    const { controller } = this;
    if (controller && this.isOver) queueMicrotask(() => controller.abort());
  }

  get signal(): AbortSignal {
    if (!this.controller && this.isOver) return AbortSignal.abort();
    return (this.controller ??= new AbortController()).signal;
  }

  get won(): Promise<boolean> {
    if (this.outcome) return this.outcome.promise;
    let resolve: ((won: boolean) => void) | undefined;
    const promise = new Promise<boolean>((given) => (resolve = given));
    if (this.result !== undefined) resolve?.(this.result);
    return (this.outcome = { promise, resolve }).promise;
  }
}

const pass = (): Pass => PASS;
const PROMPT = Symbol("prompt");
/** Without picks, `send` depends on the moves alone. */
const sharedSends = new WeakMap<readonly number[], object>();

function sendOf(prompt: LivePrompt): object {
  const { moves, owner } = prompt;
  const send = sendObject(moves, () => prompt.names, owner.state);
  if (!moves.some(({ picks }) => picks)) sharedSends.set(prompt.offered, send);
  return send;
}

/** What the handler sees. Whatever costs anything is made only if it is read. */
export class PromptContext {
  readonly last: unknown;
  readonly send: object;
  /** Left out where it is not offered, since a handler of several views tells them apart by `"pass" in prompt`. */
  declare readonly pass?: () => Pass;
  readonly #prompt: LivePrompt;

  constructor(
    prompt: LivePrompt,
    readonly data: unknown,
    readonly event: Seen | undefined,
    readonly groups: object,
    passable: boolean,
  ) {
    this.last = event?.payload;
    this.send = sharedSends.get(prompt.offered) ?? sendOf(prompt);
    if (passable) this.pass = pass;
    this.#prompt = prompt;
  }

  /** For handlers that are made from the machine itself. */
  static promptOf(context: PromptContext): LivePrompt {
    return context[PROMPT];
  }

  get [PROMPT](): LivePrompt {
    return this.#prompt;
  }

  get conversation(): Conversation {
    return this.#prompt.owner.context;
  }

  get names(): object {
    const { owner, thread, id: prompt, view, slots } = this.#prompt;
    const names: Record<string, unknown> = {};
    for (const { key, slot, group, role } of view.knows) {
      const agents = slots[slot];
      const value = group ? [...(agents ?? [])] : agents?.[0];
      const get = (): unknown => {
        owner.take({ type: "read", thread, prompt, slot, agents });
        return value;
      };
      // A role is never bound anew, so it does not matter whether it is read.
      if (role) names[key] = value;
      else Object.defineProperty(names, key, { get, enumerable: true });
    }
    return names;
  }

  get idempotencyKey(): string {
    this.#prompt.keyIsRead = true;
    return this.#prompt.owner.keyOf(handlerCall(this.#prompt.id));
  }

  get signal(): AbortSignal {
    return this.#prompt.signal;
  }

  get won(): Promise<boolean> {
    return this.#prompt.won;
  }
}

const lazy: readonly (string | symbol)[] = ["conversation", "names", "idempotencyKey", "signal", "won"];
const ownGetters: ProxyHandler<PromptContext> = {
  get: (context, key: keyof PromptContext): unknown => context[key],
  ownKeys: (context) => [...new Set([...Reflect.ownKeys(context), ...lazy])],
  getOwnPropertyDescriptor: (context, key) =>
    Reflect.getOwnPropertyDescriptor(context, key) ??
    (lazy.includes(key)
      ? { enumerable: true, configurable: true, get: (): unknown => Reflect.get(context, key) }
      : undefined),
};

/** The types allow `{ ...prompt }`, which skips a class's getters. Defining them on each prompt would cost far more. */
export function copyable(context: PromptContext): PromptContext {
  return new Proxy(context, ownGetters);
}
