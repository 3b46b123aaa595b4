// Code starts late: a call that a notice begins keeps its `init` back until something written happens in it.
import type { StepContext } from "./effects.js";
import { ROOT, type InitTask, type State } from "./state.js";
import { pushTask } from "./tasks.js";

/** Whether none of the call's code has been asked for. Then neither has that of any call inside it. */
export function isDeferred({ deferred }: State, scope: number): boolean {
  return deferred !== undefined && deferred.has(scope);
}

/** A call has begun. Its `init` needs its caller's data, and so waits if that one's does. */
export function beginCode(cx: StepContext, task: InitTask, byNotice: boolean): void {
  const { state } = cx;
  if (byNotice || isDeferred(state, task.caller)) (state.deferred ??= new Map()).set(task.scope, task);
  else pushInit(cx, task);
}

/** Something written happens in the call, so its code starts, after that of its callers. */
export function startCode(cx: StepContext, scope: number): void {
  const { state } = cx;
  if (!state.deferred) return;
  const tasks: InitTask[] = [];
  for (let task = state.deferred.get(scope); task; task = state.deferred.get(task.caller)) tasks.push(task);
  for (const task of tasks.reverse()) {
    forget(state, task.scope);
    pushInit(cx, task);
  }
}

export function forget(state: State, scope: number): void {
  if (state.deferred?.delete(scope) && state.deferred.size === 0) state.deferred = undefined;
}

function pushInit(cx: StepContext, task: InitTask): void {
  // For an inner call the task also has the host keep its data.
  if (task.scope !== ROOT || cx.program.has[task.callback]) pushTask(cx, task);
}
