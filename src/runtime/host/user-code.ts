// Runs what a step has asked for of the user's code, and gives the results back to the conversation as inputs.
import { textOf, type AbandonedError } from "../abandonment.js";
import type { Clock } from "../clock.js";
import type { Answer, FloorRequest } from "../core/effects.js";
import type { Groups, Seen, Task } from "../core/state.js";
import { PayloadError } from "../payload/payload-error.js";
import { at } from "../program/program.js";
import type { Job } from "./agenda.js";
import { Chosen, PASS } from "./choice.js";
import type { Ledger } from "./ledger.js";
import { copyable, PromptContext, type LivePrompt, type PromptOwner } from "./prompt.js";
import type { Callback } from "./role.js";
import { endingOf, type Scopes } from "./scopes.js";
import { isThenable } from "./thenable.js";

/** The conversation, as its user code needs it. */
export interface CodeOwner extends PromptOwner {
  readonly clock: Clock;
  readonly callbacks: readonly (Callback | undefined)[];
  readonly scopes: Scopes;
  readonly rounds: Ledger | undefined;
  readonly error: AbandonedError | undefined;
  /** The running task has returned a promise. */
  waits(): void;
}

const returned = { type: "returned" } as const;

function threw(owner: PromptOwner, error: unknown): void {
  const reason = error instanceof PayloadError ? "payload" : "handler";
  owner.take({ type: "abort", cause: { reason, agent: owner.state.settings.self, detail: textOf(error), error } });
}

function answer(owner: PromptOwner, { thread, id }: LivePrompt, value: unknown): void {
  const given: Answer = value instanceof Chosen ? value : value === PASS ? "pass" : "invalid";
  owner.take({ type: "answer", thread, prompt: id, answer: given });
}

/** A handler that answers at once costs no promise. One that thinks holds up no later task. */
export class HandlerCall implements Job {
  constructor(
    private readonly owner: CodeOwner,
    private readonly prompt: LivePrompt,
    private readonly scope: number,
    private readonly last: Seen | undefined,
    private readonly groups: Groups,
  ) {}

  run(): void {
    const { owner, prompt } = this;
    if (prompt.result !== undefined) return owner.take(returned);
    const { handler = -1, forced } = at(owner.program.moves, at(prompt.offered, 0));
    const data = owner.scopes.get(this.scope)?.data;
    const passable = !forced && prompt.view.offersPass;
    let value: unknown;
    try {
      const context = new PromptContext(prompt, data, this.last, this.groups, passable);
      value = at(owner.callbacks, handler)(copyable(context));
      if (!(value instanceof Chosen) && isThenable(value)) {
        think(owner, prompt, value);
        value = returned;
      }
    } catch (error) {
      threw(owner, error);
      value = returned;
    }
    if (value === returned) owner.take(returned);
    else answer(owner, prompt, value);
  }
}

function think(owner: CodeOwner, prompt: LivePrompt, promise: PromiseLike<unknown>): void {
  if (prompt.result === undefined) prompt.release = owner.clock.hold?.();
  // A handler may think for days, and bound functions take half the memory of closures.
  Promise.resolve(promise).then(answered.bind(prompt), failed.bind(prompt));
}

function answered(this: LivePrompt, value: unknown): void {
  this.release?.();
  if (this.result === undefined) answer(this.owner, this, value);
}

function failed(this: LivePrompt, error: unknown): void {
  this.release?.();
  // A handler that has lost may well throw, as its signal tells it to.
  if (this.result === undefined) threw(this.owner, error);
}

/** An observer, `init` or `end`. The next task waits for a promise that it returns. */
export class TaskCall implements Job {
  private release: (() => void) | undefined = undefined;
  private givenUp = false;
  /** Its promise is pending. */
  isWaiting = false;

  constructor(
    private readonly owner: CodeOwner,
    private readonly task: Exclude<Task, { kind: "ask" }>,
  ) {}

  run(): void {
    const { owner } = this;
    try {
      const result = this.call();
      if (isThenable(result)) return this.wait(result);
    } catch (error) {
      threw(owner, error);
    }
    owner.take(returned);
  }

  giveUp(): void {
    this.givenUp = true;
    this.isWaiting = false;
    this.release?.();
  }

  private call(): unknown {
    const { owner, task } = this;
    const { scopes, state, context: conversation } = owner;
    const callback = owner.callbacks[task.callback];
    if (task.kind === "observe") {
      const knowledge = task.bytes === undefined ? undefined : owner.rounds?.next();
      const scope = scopes.get(task.scope);
      const context = { data: scope?.data, conversation, ...task.detail };
      return scope?.ready && callback?.(knowledge ? Object.assign(context, { knowledge }) : context);
    }
    if (task.kind === "end") {
      const error = task.final === undefined ? owner.error : undefined;
      const ending = error ?? endingOf(task.final ?? state.final ?? "", task.early);
      return scopes.end(task.scope, callback, conversation, ending);
    }
    const scope = scopes.open(task);
    if (!scope) return undefined;
    const begin = (data: unknown): void => {
      scope.data = data;
      scope.ready = !this.givenUp;
    };
    if (!callback) return begin(scope.input);
    const data = callback(scope.input, { event: task.event, last: task.event?.payload, conversation });
    return isThenable(data) ? data.then(begin) : begin(data);
  }

  private wait(promise: PromiseLike<unknown>): void {
    const { owner } = this;
    this.release = owner.clock.hold?.();
    this.isWaiting = true;
    owner.waits();
    const resume = (): void => {
      this.isWaiting = false;
      this.release?.();
      if (!this.givenUp) owner.take(returned);
    };
    Promise.resolve(promise).then(resume, (error: unknown) => {
      threw(owner, error);
      resume();
    });
  }
}

export function grantCall(
  owner: CodeOwner,
  thread: number,
  hook: Callback,
  scope: number,
  requests: readonly FloorRequest[],
): Job {
  return {
    run() {
      let winner: string | undefined;
      try {
        winner = owner.scopes.arbitrate(scope, hook, owner.context, requests);
      } catch (error) {
        threw(owner, error);
      }
      owner.take({ type: "arbitrated", thread, winner });
    },
  };
}
