// A conversation's state as bytes. Fields are known by their places, and the program's parts by the numbers of its
// layout. Each reader takes the fields in the order in which its object lists them.
import { Malformed, type Reader, type Writer } from "../bytes.js";
import { FEW } from "../core/lists.js";
import { tagOf } from "../core/packages.js";
import { ROOT, type Settings, type State } from "../core/state.js";
import type { Program } from "../program/program.js";
import type { Reading, Writing } from "./codec-context.js";
import { bit, hasBit, readNumber, readOptionalNumber, readOptionalText, wordsOf } from "./fields.js";
import { writeNumber, writeOptionalText, type Whole } from "./fields.js";
import { layoutOf } from "./layout.js";
import { Migration } from "./migration.js";
import { readPeer, readProbes, writePeer, writeProbes } from "./peer-codec.js";
import { readHeldEvents, writeHeldEvents } from "./region-codec.js";
import { PartReader, PartWriter } from "./shared-parts.js";
import { readBacklog, readInitTask, readTask, writeBacklog, writeInitTask, writeTask } from "./task-codec.js";
import { readThread, writeThread } from "./thread-codec.js";
import { entryOf } from "./value-format.js";

const PHASES: Record<State["phase"], number> = { open: 0, finishing: 1, lingering: 2, over: 3 };
const PARTS: Record<State["part"], number> = { playing: 0, ending: 1, ended: 2 };
const phases = wordsOf(PHASES);
const parts = wordsOf(PARTS);

/** All but `id`, `tag` and `settings`. Only a program with the same layout digest can read it. */
export function writeState(writer: Writer, program: Program, state: State): void {
  const cx: Writing = { writer, program, layout: layoutOf(program), parts: new PartWriter(writer) };
  const { peers, cast, roles, probes, threads, task, backlog, deferred, heldEvents } = state;
  writer.uint(
    bit(0, state.opens) |
      bit(1, state.running) |
      bit(2, state.resting) |
      bit(3, cast) |
      bit(4, roles) |
      bit(5, task) |
      bit(6, backlog) |
      bit(7, probes) |
      bit(8, deferred) |
      bit(9, state.early) |
      bit(10, state.abandoned) |
      bit(11, state.openedIn) |
      bit(12, heldEvents),
  );
  writer.byte(PHASES[state.phase] | (PARTS[state.part] << 4));
  writer.uint(peers.length);
  for (const peer of peers) writePeer(cx, peer);
  if (state.openedIn) writer.string(state.openedIn);
  writeOptionalText(writer, state.final);
  writeNumber(writer, state.patience);
  if (cast) {
    writer.uint(cast.length);
    for (const agents of cast) cx.parts.agents(agents);
  }
  if (roles) {
    writer.uint(roles.size);
    roles.forEach((role, agent) => {
      writer.string(agent);
      writeNumber(writer, role);
    });
  }
  writeNumber(writer, state.outstanding);
  writeNumber(writer, state.deadlineHub);
  if (probes) writeProbes(writer, probes);
  writer.uint(threads.length);
  for (const thread of threads) writeThread(cx, thread);
  writer.uint(state.serial);
  writeNumber(writer, state.seed);
  if (task) writeTask(cx, task);
  if (backlog) writeBacklog(cx, backlog);
  if (deferred) {
    writer.uint(deferred.size);
    for (const init of deferred.values()) writeInitTask(cx, init);
  }
  writeNumber(writer, state.grace);
  writeNumber(writer, state.idleAt);
  writeNumber(writer, state.overdueAt);
  writeNumber(writer, state.wakeAt);
  if (heldEvents) writeHeldEvents(cx, heldEvents);
}

/** Throws `Malformed`. The state shares no memory with the bytes. The version that it was `writtenIn` must mix with the program's. */
export function readState(
  reader: Reader,
  program: Program,
  id: string,
  settings: Settings,
  writtenIn = program.version,
): State {
  const migration =
    writtenIn.fingerprint === program.version.fingerprint ? undefined : new Migration(program, writtenIn);
  const cx: Reading = {
    reader,
    program,
    layout: layoutOf(program),
    parts: new PartReader(reader, migration),
    migration,
  };
  const bits = reader.uint();
  const progress = reader.byte();
  const peers = reader.list((index) => readPeer(cx, index));
  const stored = hasBit(bits, 11) ? reader.string() : undefined;
  const openedIn = migration ? migration.fingerprint(stored) : stored;
  const state: State = {
    id,
    tag: tagOf(id),
    settings,
    opens: hasBit(bits, 0),
    phase: entryOf(phases, progress & 15),
    part: entryOf(parts, progress >> 4),
    final: readOptionalText(reader),
    early: hasBit(bits, 9),
    abandoned: hasBit(bits, 10),
    resting: hasBit(bits, 2),
    patience: readNumber(reader),
    peers,
    peerIndex: peers.length > FEW ? new Map(peers.map(({ name, index }) => [name, index])) : undefined,
    cast: hasBit(bits, 3) ? reader.list(() => cx.parts.agents()) : undefined,
    roles: hasBit(bits, 4) ? new Map(reader.list(() => [reader.string(), readNumber(reader)] as const)) : undefined,
    outstanding: readNumber(reader),
    deadlineHub: readNumber(reader),
    probes: hasBit(bits, 7) ? readProbes(reader) : undefined,
    threads: reader.list((index) => readThread(cx, index)),
    serial: reader.uint(),
    seed: readNumber(reader),
    task: hasBit(bits, 5) ? readTask(cx) : undefined,
    backlog: hasBit(bits, 6) ? readBacklog(cx) : undefined,
    deferred: hasBit(bits, 8)
      ? new Map(reader.list(() => readInitTask(cx)).map((task) => [task.scope, task]))
      : undefined,
    running: hasBit(bits, 1),
    grace: readOptionalNumber(reader),
    idleAt: readOptionalNumber(reader),
    overdueAt: readOptionalNumber(reader),
    wakeAt: readOptionalNumber(reader),
  } satisfies Whole<Omit<State, "openedIn" | "heldEvents">>;
  if (!state.threads[ROOT]) throw new Malformed("a state has no first thread");
  if (openedIn) state.openedIn = openedIn;
  if (hasBit(bits, 12)) state.heldEvents = readHeldEvents(cx);
  return state;
}
