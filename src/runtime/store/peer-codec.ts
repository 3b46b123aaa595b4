// What a stored state keeps of each peer.
import type { AbandonReason, Cause } from "../abandonment.js";
import type { Reader, Writer } from "../bytes.js";
import type { Peer, Probes, Request, StoredEvent } from "../core/state.js";
import type { Version } from "../version/version.js";
import type { Reading, Writing } from "./codec-context.js";
import { bit, hasBit, readNumber, readNumbers, readOptionalText, wordsOf, writeNumber } from "./fields.js";
import { writeNumbers, writeOptionalText, type Whole } from "./fields.js";
import { entryOf, readText, writeText } from "./value-format.js";

const REASONS: Record<AbandonReason, number> = {
  aborted: 0,
  handler: 1,
  payload: 2,
  protocol: 3,
  silent: 4,
  restarted: 5,
  closed: 6,
  unreachable: 7,
  version: 8,
  refused: 9,
  ended: 10,
};
const reasons = wordsOf(REASONS);

export function writeReason(writer: Writer, reason: AbandonReason): void {
  writer.byte(REASONS[reason]);
}

export function readReason(reader: Reader): AbandonReason {
  return entryOf(reasons, reader.byte());
}

/** All but `error`, which can be any value. */
export function writeSavedCause(writer: Writer, { reason, agent, role, detail, note }: Cause): void {
  writeReason(writer, reason);
  writeOptionalText(writer, agent);
  writeOptionalText(writer, role);
  writeText(writer, detail);
  writeOptionalText(writer, note);
}

export function readSavedCause(reader: Reader): Cause {
  return {
    reason: readReason(reader),
    agent: readOptionalText(reader),
    role: readOptionalText(reader),
    detail: readText(reader),
    note: readOptionalText(reader),
  } satisfies Whole<Omit<Cause, "error">>;
}

export function writeEvent({ writer, parts }: Writing, { peer, flags, window, version, body }: StoredEvent): void {
  writeNumber(writer, peer);
  writeNumber(writer, flags);
  writeNumber(writer, window);
  parts.version(version);
  writer.bytes(body);
}

export function readEvent(cx: Reading): Whole<StoredEvent> {
  const { reader } = cx;
  return {
    peer: readNumber(reader),
    flags: readNumber(reader),
    window: readNumber(reader),
    version: readVersion(cx),
    body: reader.copy(reader.uint()),
  };
}

/** That of an event which is kept as it came. */
export function readVersion(cx: Reading): Version | undefined {
  return migrated(cx, cx.parts.version());
}

function migrated({ migration }: Reading, version: Version | undefined): Version | undefined {
  return migration ? migration.version(version) : version;
}

export function writePeer(cx: Writing, peer: Peer): void {
  const { writer } = cx;
  const { request, goneAt, broken, mark } = peer;
  writer.uint(
    bit(0, peer.met) |
      bit(1, peer.inAudience) |
      bit(2, peer.wants) |
      bit(3, peer.follows) |
      bit(4, peer.heard) |
      bit(5, request) |
      bit(6, request?.proposal) |
      bit(7, peer.dropped) |
      bit(8, peer.droppable) |
      bit(9, peer.warned) |
      bit(10, goneAt !== undefined) |
      bit(11, broken) |
      bit(12, peer.version) |
      bit(13, mark !== undefined) |
      bit(14, peer.over) |
      bit(15, peer.reported),
  );
  writer.string(peer.name);
  writeNumber(writer, peer.thread);
  writer.uint(peer.sent);
  writer.uint(peer.acknowledged);
  writer.uint(peer.received);
  writeNumber(writer, peer.told);
  if (request) writeNumber(writer, request.waited);
  if (request?.proposal) writeEvent(cx, request.proposal);
  writer.uint(peer.flags);
  writeNumber(writer, peer.window);
  if (goneAt !== undefined) writeNumber(writer, goneAt);
  if (broken) writeSavedCause(writer, broken);
  if (peer.version) cx.parts.version(peer.version);
  if (mark !== undefined) writer.uint(mark);
}

export function readPeer(cx: Reading, index: number): Peer {
  const { reader } = cx;
  const bits = reader.uint();
  const peer: Peer = {
    index,
    name: reader.string(),
    met: hasBit(bits, 0),
    thread: readNumber(reader),
    sent: reader.uint(),
    acknowledged: reader.uint(),
    received: reader.uint(),
    told: readNumber(reader),
    inAudience: hasBit(bits, 1),
    wants: hasBit(bits, 2),
    request: hasBit(bits, 5) ? readRequest(cx, hasBit(bits, 6)) : undefined,
    flags: reader.uint(),
    window: readNumber(reader),
    follows: hasBit(bits, 3),
    heard: hasBit(bits, 4),
    goneAt: hasBit(bits, 10) ? readNumber(reader) : undefined,
    broken: hasBit(bits, 11) ? readSavedCause(reader) : undefined,
    dropped: hasBit(bits, 7),
    droppable: hasBit(bits, 8),
    warned: hasBit(bits, 9),
  } satisfies Whole<Omit<Peer, "version" | "mark" | "over" | "reported">>;
  const version = migrated(cx, hasBit(bits, 12) ? cx.parts.version() : undefined);
  // Most peers save the room for these.
  if (version && peer.met) peer.version = version;
  if (hasBit(bits, 13)) peer.mark = reader.uint();
  if (hasBit(bits, 14)) peer.over = true;
  if (hasBit(bits, 15)) peer.reported = true;
  return peer;
}

function readRequest(cx: Reading, proposes: boolean): Whole<Request> {
  return { waited: readNumber(cx.reader), proposal: proposes ? readEvent(cx) : undefined };
}

export function writeProbes(writer: Writer, { quiet, prober, unprobed, askers, reassuredAt }: Probes): void {
  writeNumber(writer, quiet);
  writeNumber(writer, prober);
  writeNumber(writer, unprobed);
  writeNumbers(writer, askers);
  writeNumber(writer, reassuredAt);
}

export function readProbes(reader: Reader): Whole<Probes> {
  return {
    quiet: readNumber(reader),
    prober: readNumber(reader),
    unprobed: readNumber(reader),
    askers: readNumbers(reader),
    reassuredAt: readNumber(reader),
  };
}
