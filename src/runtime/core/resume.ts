// Asks again for the user code that a crash, or a throw, has cut short.
import { acknowledgeSoon } from "./delivery.js";
import { retime, wake, type StepContext } from "./effects.js";
import { isLeftOutside } from "./prompts.js";
import type { Prompt, Task, Thread } from "./state.js";
import { pushTask } from "./tasks.js";

/** The prompt keeps its number, so the handler is given the same idempotency key. */
export function askAgain(cx: StepContext, thread: Thread, prompt: Prompt): void {
  pushTask(cx, { kind: "ask", thread: thread.id, prompt: prompt.id });
}

export function resumeCode(cx: StepContext): void {
  const { state } = cx;
  const tasks: (Task | undefined)[] = [state.task, ...(state.backlog?.tasks ?? [])];
  const queued = new Set(tasks.map((task) => (task?.kind === "ask" ? task.prompt : undefined)));
  state.running = false;
  state.overdueAt = state.wakeAt = undefined;
  retime(cx);
  acknowledgeSoon(cx);
  for (const thread of state.threads) {
    if (!thread) continue;
    if (thread.floor.held && thread.floor.arbitrating) {
      thread.floor.arbitrating = false;
      wake(cx, thread);
    }
    for (const prompt of thread.prompts) {
      const thinking = prompt.asked && !prompt.given && !isLeftOutside(cx.program, prompt.moves);
      if (thinking && !queued.has(prompt.id)) askAgain(cx, thread, prompt);
    }
  }
}
