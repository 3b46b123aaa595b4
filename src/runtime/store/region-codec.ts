// What a stored state keeps of the regions that a thread is in, and of the events that wait for a keeper's welcome.
import type { Entry, HeldEvent, Membership, NamedEntry } from "../core/regions/state.js";
import type { OpenRegion, Proposal, Regions } from "../core/regions/state.js";
import type { Reading, Writing } from "./codec-context.js";
import { bit, hasBit, readNumbers, wordsOf, writeNumbers, type Whole } from "./fields.js";
import { readEvent, readVersion, writeEvent } from "./peer-codec.js";
import { entryOf } from "./value-format.js";

const STAGES: Record<Membership["stage"], number> = { open: 0, stopping: 1, stopped: 2, over: 3 };
const stages = wordsOf(STAGES);

export function writeRegions(cx: Writing, regions: Regions | undefined): void {
  const { writer } = cx;
  const { open = [], memberships = [] } = regions ?? {};
  writer.uint(open.length);
  for (const { chooser, depth, entry, proposed } of open) {
    writer.byte(bit(0, entry) | bit(1, proposed));
    writer.uint(chooser);
    writer.uint(depth);
    if (entry) writeEntry(cx, entry);
  }
  writer.uint(memberships.length);
  for (const { keeper, entry, stage } of memberships) {
    writer.uint(keeper);
    writer.u32(entry);
    writer.byte(STAGES[stage]);
  }
}

export function readRegions(cx: Reading): Whole<Regions> | undefined {
  const { reader } = cx;
  const open = reader.list((): Whole<OpenRegion> => {
    const bits = reader.byte();
    return {
      chooser: reader.uint(),
      depth: reader.uint(),
      entry: hasBit(bits, 0) ? readEntry(cx) : undefined,
      proposed: hasBit(bits, 1),
    };
  });
  const memberships = reader.list((): Whole<Membership> => {
    return { keeper: reader.uint(), entry: reader.u32(), stage: entryOf(stages, reader.byte()) };
  });
  return open.length + memberships.length > 0 ? { open, memberships } : undefined;
}

function writeEntry(cx: Writing, entry: Entry): void {
  const { writer, parts } = cx;
  const { guarded, unanswered, proposal, failures } = entry;
  writer.byte(bit(0, entry.probesAll) | bit(1, unanswered) | bit(2, proposal));
  writer.u32(entry.number);
  writeNumbers(writer, [...entry.members]);
  writer.uint(guarded.size);
  for (const agent of guarded) writer.string(agent);
  parts.agents(entry.awaited);
  if (unanswered) writeNumbers(writer, [...unanswered]);
  if (proposal) writeProposal(cx, proposal);
  writeNumbers(writer, failures);
}

function readEntry(cx: Reading): Whole<Entry> {
  const { reader, parts } = cx;
  const bits = reader.byte();
  return {
    number: reader.u32(),
    members: new Set(readNumbers(reader)),
    guarded: new Set(reader.list(() => reader.string())),
    awaited: parts.agents(),
    probesAll: hasBit(bits, 0),
    unanswered: hasBit(bits, 1) ? new Set(readNumbers(reader)) : undefined,
    proposal: hasBit(bits, 2) ? readProposal(cx) : undefined,
    failures: readNumbers(reader),
  };
}

function writeProposal({ writer, parts }: Writing, { peer, index, passed, version, body }: Proposal): void {
  writer.uint(peer);
  writer.uint(index);
  writer.byte(bit(0, passed));
  parts.version(version);
  writer.bytes(body);
}

function readProposal(cx: Reading): Whole<Proposal> {
  const { reader } = cx;
  return {
    peer: reader.uint(),
    index: reader.uint(),
    passed: hasBit(reader.byte(), 0),
    version: readVersion(cx),
    body: reader.copy(reader.uint()),
  };
}

export function writeHeldEvents(cx: Writing, events: readonly HeldEvent[]): void {
  const { writer } = cx;
  writer.uint(events.length);
  for (const event of events) {
    writeEvent(cx, event);
    writer.uint(event.keeper);
    writer.uint(event.entries.length);
    for (const { keeper, number } of event.entries) {
      writer.string(keeper);
      writer.u32(number);
    }
  }
}

export function readHeldEvents(cx: Reading): Whole<HeldEvent>[] {
  const { reader } = cx;
  const entry = (): Whole<NamedEntry> => ({ keeper: reader.string(), number: reader.u32() });
  return reader.list(() => ({ ...readEvent(cx), keeper: reader.uint(), entries: reader.list(entry) }));
}
