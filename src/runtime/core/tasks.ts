// The queue of a conversation's user code, and how senders are held back while it is long.
import { acknowledgeSoon, signal } from "./delivery.js";
import { retime, wake, type StepContext } from "./effects.js";
import { Kind } from "./packages.js";
import type { Backlog, Peer, Task } from "./state.js";

/** Past this many tasks behind the running one, or this many bytes of messages in them, senders are held back. */
export const MAX_BACKLOG = 1024;
const MAX_BACKLOG_BYTES = 16 * 2 ** 20;
/** Each can let another window in. */
const MAX_EXCEPTIONS = 8;

function bytesOf(task: Task): number {
  return task.kind === "observe" ? (task.bytes ?? 0) : 0;
}

function exceeds({ tasks, bytes }: Backlog, share: number): boolean {
  return tasks.length > share * MAX_BACKLOG || bytes > share * MAX_BACKLOG_BYTES;
}

export function pushTask({ state }: StepContext, task: Task): void {
  const { backlog } = state;
  if (!state.task) return void (state.task = task);
  if (backlog) {
    backlog.tasks.push(task);
    backlog.bytes += bytesOf(task);
  }
  const behind = (state.backlog = backlog ?? {
    tasks: [task],
    bytes: bytesOf(task),
    withholds: undefined,
    exceptions: 0,
  });
  if (state.running && state.phase === "open" && exceeds(behind, 1)) behind.withholds ??= "half";
}

export function observe(cx: StepContext, callback: number, scope: number, detail: object, bytes?: number): void {
  if (cx.program.has[callback])
    pushTask(cx, { kind: "observe", id: ++cx.state.serial, callback, scope, detail, bytes });
}

/** Holds senders back until every task has run. */
export function catchUp({ state }: StepContext): void {
  if (state.running && state.backlog) state.backlog.withholds = "all";
}

/** Lets one acknowledgement through, so that slow observers here do not hold up another agent's cancel or timeout. */
export function makeException(cx: StepContext, peer: Peer): void {
  const { backlog } = cx.state;
  if (backlog?.withholds && peer.told < peer.received && backlog.exceptions++ < MAX_EXCEPTIONS)
    signal(cx, peer, Kind.ack);
}

export function stopWithholding(cx: StepContext): void {
  const { backlog } = cx.state;
  if (!backlog?.withholds) return;
  backlog.withholds = undefined;
  backlog.exceptions = 0;
  acknowledgeSoon(cx);
  // A keeper may have held back a grant too.
  if (cx.program.regions) for (const thread of cx.state.threads) if (thread) wake(cx, thread);
}

/** The first task is done with. */
export function shiftTask(cx: StepContext): void {
  const { state } = cx;
  const { backlog } = state;
  state.running = false;
  if (state.overdueAt !== undefined) {
    state.overdueAt = undefined;
    retime(cx);
  }
  const next = (state.task = backlog?.tasks.shift());
  if (!backlog) return;
  if (next) backlog.bytes -= bytesOf(next);
  if (backlog.withholds && !exceeds(backlog, backlog.withholds === "half" ? 0.5 : 0)) stopWithholding(cx);
  if (backlog.tasks.length === 0) state.backlog = undefined;
}

/** From now on no task is waited for longer than this. */
export function limitTasks(cx: StepContext, grace: number): void {
  const { state } = cx;
  if (state.part === "ended") return;
  state.grace = Math.min(grace, state.grace ?? grace);
  if (state.running) setOverdue(cx);
}

export function setOverdue(cx: StepContext): void {
  const { state, now } = cx;
  if (state.grace === undefined) return;
  state.overdueAt = Math.min(now + state.grace, state.overdueAt ?? Infinity);
  retime(cx, state.overdueAt);
}

/** Goes on without the running task. The observers behind it would run out of order, so only `end` hooks are left. */
export function giveUpTask(cx: StepContext): void {
  const { backlog } = cx.state;
  cx.effects.giveUp();
  if (backlog) {
    backlog.tasks = backlog.tasks.filter(({ kind }) => kind === "end");
    backlog.bytes = 0;
  }
  shiftTask(cx);
}
