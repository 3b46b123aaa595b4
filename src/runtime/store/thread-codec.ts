// What a stored state keeps of a thread.
import { EMPTY, type Branch, type Split, type Thread, type Unread } from "../core/state.js";
import { at } from "../program/program.js";
import type { Reading, Writing } from "./codec-context.js";
import { bit, hasBit, readId, readNumber, readOptionalNumber, readOptionalText } from "./fields.js";
import { writeId, writeNumber, writeOptionalText, type Whole } from "./fields.js";
import { readFloor, writeFloor } from "./floor-codec.js";
import { readFrame, writeFrame } from "./frame-codec.js";
import { readPrompt, writePrompt } from "./prompt-codec.js";
import { readRegions, writeRegions } from "./region-codec.js";

/** One that has ended keeps its place with a byte, since threads are known by their places. */
export function writeThread(cx: Writing, thread: Thread | undefined): void {
  const { writer, layout, parts } = cx;
  if (!thread) return writer.byte(0);
  const { split, callers, prompts, timers, last } = thread;
  writer.byte(
    1 |
      bit(1, thread.opening) |
      bit(2, thread.beforeDeadline) |
      bit(3, split) |
      bit(4, callers) |
      bit(5, prompts.length) |
      bit(6, timers.length) |
      bit(7, last && "sent" in last),
  );
  writeNumber(writer, thread.parent);
  writeNumber(writer, thread.branch);
  writeNumber(writer, thread.deadlineThread);
  writeFloor(cx, thread.floor);
  if (split) writeSplit(cx, split);
  writeFrame(cx, thread.top);
  if (callers) {
    writer.uint(callers.length);
    for (const frame of callers) writeFrame(cx, frame);
  }
  if (prompts.length > 0) {
    writer.uint(prompts.length);
    for (const prompt of prompts) writePrompt(cx, prompt);
  }
  if (timers.length > 0) {
    writer.uint(timers.length);
    for (const timer of timers) {
      writeId(writer, layout.moves, timer.move);
      writeNumber(writer, timer.at);
    }
  }
  if (last && "sent" in last) {
    writeId(writer, layout.messages, last.sent);
    writer.bytes(last.bytes);
  } else parts.seen(last);
  parts.seen(thread.heard);
  writeNumber(writer, thread.seenAt);
  writeNumber(writer, thread.waited);
  writeNumber(writer, thread.unasked);
  if (cx.program.regions) writeRegions(cx, thread.regions);
}

export function readThread(cx: Reading, id: number): Thread | undefined {
  const { reader, parts } = cx;
  const bits = reader.byte();
  if (bits === 0) return undefined;
  const thread: Thread = {
    id,
    parent: readNumber(reader),
    branch: readNumber(reader),
    deadlineThread: readNumber(reader),
    floor: readFloor(cx),
    split: hasBit(bits, 3) ? readSplit(cx) : undefined,
    top: readFrame(cx),
    callers: hasBit(bits, 4) ? reader.list(() => readFrame(cx)) : undefined,
    prompts: hasBit(bits, 5) ? reader.list(() => readPrompt(cx)) : EMPTY,
    timers: hasBit(bits, 6) ? reader.list(() => readTimer(cx)) : EMPTY,
    last: hasBit(bits, 7) ? readUnread(cx) : parts.seen(),
    heard: parts.seen(),
    seenAt: readNumber(reader),
    opening: hasBit(bits, 1),
    beforeDeadline: hasBit(bits, 2),
    waited: readNumber(reader),
    unasked: readNumber(reader),
  } satisfies Whole<Omit<Thread, "regions">>;
  const regions = cx.program.regions ? readRegions(cx) : undefined;
  if (regions) thread.regions = regions;
  return thread;
}

function readTimer({ reader, layout }: Reading): Whole<Thread["timers"][number]> {
  return { move: readId(reader, layout.moves), at: readNumber(reader) };
}

function readUnread({ reader, layout, program, migration }: Reading): Whole<Unread> {
  const [sent, bytes] = [readId(reader, layout.messages), reader.copy(reader.uint())];
  return { sent, bytes: migration ? migration.bytes(at(program.messages, sent), bytes) : bytes };
}

function writeSplit({ writer, parts }: Writing, { branches, open, deadline }: Split): void {
  writer.uint(branches.length);
  for (const { members, thread, outcome, heard } of branches) {
    parts.agents(members);
    writeNumber(writer, thread);
    writeOptionalText(writer, outcome);
    parts.seen(heard);
  }
  writeNumber(writer, open);
  writeNumber(writer, deadline);
}

function readSplit({ reader, parts }: Reading): Whole<Split> {
  const branch = (): Whole<Branch> => ({
    members: parts.agents(),
    thread: readNumber(reader),
    outcome: readOptionalText(reader),
    heard: parts.seen(),
  });
  return { branches: reader.list(branch), open: readNumber(reader), deadline: readOptionalNumber(reader) };
}
