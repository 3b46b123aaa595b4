// What a stored state keeps of the user code that is still to run.
import { Malformed } from "../bytes.js";
import type { Backlog, InitTask, Task } from "../core/state.js";
import type { Reading, Writing } from "./codec-context.js";
import { bit, hasBit, readId, readNumber, readOptionalNumber, readOptionalText, wordsOf } from "./fields.js";
import { writeId, writeNumber, writeOptionalText, type Whole } from "./fields.js";
import { readValue, writeValue } from "./shared-parts.js";
import { entryOf } from "./value-format.js";

const KINDS: Record<Task["kind"], number> = { ask: 0, init: 1, observe: 2, end: 3 };
const kinds = wordsOf(KINDS);
const WITHHOLDS: Record<NonNullable<Backlog["withholds"]>, number> = { half: 1, all: 2 };
const withholdings = wordsOf(WITHHOLDS);

type WholeTask<Kind> = Whole<Extract<Task, { kind: Kind }>>;

export function writeTask(cx: Writing, task: Task): void {
  const { writer, layout } = cx;
  writer.byte(KINDS[task.kind]);
  switch (task.kind) {
    case "ask":
      writer.uint(task.thread);
      return writer.uint(task.prompt);
    case "init":
      return writeInitTask(cx, task);
    case "observe":
      writer.uint(task.id);
      writeId(writer, layout.callbacks, task.callback);
      writer.uint(task.scope);
      writeValue(writer, "detail", task.detail);
      return writeNumber(writer, task.bytes);
    case "end":
      writeId(writer, layout.callbacks, task.callback);
      writer.uint(task.scope);
      writeOptionalText(writer, task.final);
      return writer.byte(bit(0, task.early) | bit(1, task.interrupted));
  }
}

export function readTask(cx: Reading): Task {
  const { reader, layout } = cx;
  const kind = entryOf(kinds, reader.byte());
  switch (kind) {
    case "ask":
      return { kind, thread: reader.uint(), prompt: reader.uint() } satisfies WholeTask<"ask">;
    case "init":
      return readInitTask(cx);
    case "observe": {
      const [id, callback, scope] = [reader.uint(), readId(reader, layout.callbacks), reader.uint()];
      const detail = readDetail(cx, callback);
      return { kind, id, callback, scope, detail, bytes: readOptionalNumber(reader) } satisfies WholeTask<"observe">;
    }
    case "end":
      return readEndTask(cx);
  }
}

function readEndTask({ reader, layout }: Reading): Task {
  const [callback, scope, final] = [readId(reader, layout.callbacks), reader.uint(), readOptionalText(reader)];
  const bits = reader.byte();
  const task: Omit<WholeTask<"end">, "interrupted"> = { kind: "end", callback, scope, final, early: hasBit(bits, 0) };
  return hasBit(bits, 1) ? { ...task, interrupted: true } : task;
}

function readDetail({ reader, migration }: Reading, callback: number): object {
  const detail = readValue(reader);
  if (typeof detail !== "object" || !detail) throw new Malformed("an observer's task has no detail");
  return migration ? migration.detail(callback, detail) : detail;
}

export function writeInitTask({ writer, layout, parts }: Writing, { callback, scope, caller, event }: InitTask): void {
  writeId(writer, layout.callbacks, callback);
  writer.uint(scope);
  writeNumber(writer, caller);
  parts.seen(event);
}

export function readInitTask({ reader, layout, parts }: Reading): Whole<InitTask> {
  return {
    kind: "init",
    callback: readId(reader, layout.callbacks),
    scope: reader.uint(),
    caller: readNumber(reader),
    event: parts.seen(),
  };
}

export function writeBacklog(cx: Writing, { tasks, bytes, withholds, exceptions }: Backlog): void {
  const { writer } = cx;
  writer.byte(withholds ? WITHHOLDS[withholds] : 0);
  writeNumber(writer, bytes);
  writeNumber(writer, exceptions);
  writer.uint(tasks.length);
  for (const task of tasks) writeTask(cx, task);
}

export function readBacklog(cx: Reading): Whole<Backlog> {
  const { reader } = cx;
  const code = reader.byte();
  const [bytes, exceptions] = [readNumber(reader), readNumber(reader)];
  const withholds = code === 0 ? undefined : entryOf(withholdings, code);
  return { tasks: reader.list(() => readTask(cx)), bytes, withholds, exceptions };
}
