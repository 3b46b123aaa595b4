// What an agent answers to a package that no channel of its own can take.
import { writeCause, type Cause } from "../abandonment.js";
import { Writer } from "../bytes.js";
import { Kind as PackageKind, writeHeader } from "../core/packages.js";
import { asks } from "./channel.js";
import type { KnownPeer } from "./known-peer.js";
import { Flag, Kind, writeEnvelope, type Envelope } from "./packages.js";

function reply(known: KnownPeer, kind: number, flags: number, tag: number, content: Writer): void {
  const { link, greeted, isFirstRelease, committed: commits } = known;
  if (!link || !greeted) return;
  if (isFirstRelease) link.begin().raw(content.view());
  else
    writeEnvelope(link.begin(), { kind, tag, flags, commits, receipt: 0, number: 0, age: 0, content: content.view() });
  link.commit(false, tag);
}

export function refuse(self: string, known: KnownPeer, tag: number, cause: Cause): void {
  const content = new Writer();
  writeCause(writeHeader(content, PackageKind.abandon, tag, 0, 0), cause, self, known.name);
  reply(known, Kind.refusal, 0, tag, content);
}

/** Whether its sender waits for some answer. */
export function wantsAnswer({ kind, flags, number, content }: Envelope): boolean {
  if (kind !== Kind.numbered) return kind === Kind.receipt && (flags & Flag.asks) !== 0;
  return number > 0 || asks(content);
}

/** Says that this agent has no part in the conversation, or none any more. */
export function sayOver(self: string, known: KnownPeer, envelope: Envelope): void {
  const { kind, tag, flags, number, content } = envelope;
  if (!wantsAnswer(envelope)) return;
  if (!known.isFirstRelease) {
    // The channel's first package decides, and this agent may have put it off.
    const first = kind === Kind.numbered && number === 1;
    if (first || !(flags & Flag.fresh)) reply(known, Kind.receipt, Flag.over, tag, new Writer(0));
    return;
  }
  const inner = (content[0] ?? 0) & 0x0f;
  if (inner === PackageKind.event || inner === PackageKind.streamed)
    refuse(self, known, tag, { reason: "ended", agent: self, detail: "" });
  else reply(known, Kind.receipt, 0, tag, writeHeader(new Writer(), PackageKind.gone, tag, 0, 0));
}
