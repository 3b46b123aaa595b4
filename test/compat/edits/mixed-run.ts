// One conversation among real agents of two versions, on a bad network in memory.
import assert from "node:assert/strict";
import { finalsOf } from "../../../src/machine/ending.js";
import { memberKey } from "../../../src/machine/keys.js";
import type { Machine } from "../../../src/machine/machine.js";
import type { PayloadType } from "../../../src/machine/payload-type.js";
import { assemble, moveHandlers } from "../../../src/runtime/host/assemble.js";
import { codeOf } from "../../../src/runtime/host/role.js";
import type { Socket } from "../../../src/runtime/link/socket.js";
import { seeded } from "../../../src/runtime/random.js";
import { Disruptions } from "../../../src/runtime/testing/disruptions.js";
import { openersOf, partsOf } from "../../../src/runtime/testing/opener.js";
import { randomRole } from "../../../src/runtime/testing/random-player.js";
import { recorder } from "../../../src/runtime/testing/recorder.js";
import { Standstill } from "../../../src/runtime/testing/standstill.js";
import { REGION_BEATS, Tempo } from "../../../src/runtime/testing/tempo.js";
import { Transcript } from "../../../src/runtime/testing/transcript.js";
import { castFor, Troupe, type Performer } from "../../../src/runtime/testing/troupe.js";
import { memoryNetwork } from "../../../src/runtime/transports/memory.js";
import { check, faults } from "../../random/run.js";
import { follow } from "../../reference/follow.js";
import type { Spec } from "../../soak/library.js";

const MAX_EVENTS = 40;
const BEAT = 2000;

interface Passed {
  readonly from: string;
  readonly to: string;
  readonly message: string;
  readonly payload: unknown;
}

export type MixedRun = NonNullable<Awaited<ReturnType<typeof runMixed>>>;

/** The opener has the first version. Each other agent has it too with the chance `alike`. Undefined if nobody can open. */
export async function runMixed(versions: readonly [Spec, Spec], seed: number, alike: number) {
  const random = seeded(seed + 0.25);
  const { protocol, roles } = versions[0];
  const leastOf = (name: string) =>
    Math.max(...versions.map((one) => one.protocol.roles.find((role) => role.name === name)!.least ?? 0));
  const groups = protocol.roles.filter(({ least }) => least !== undefined);
  const cast = castFor(protocol, Object.fromEntries(groups.map(({ name }) => [name, leastOf(name) + 1 + (seed % 2)])));
  const parts = partsOf(roles, cast);
  const openers = openersOf(parts, cast);
  const opener = openers[Math.floor(random() * openers.length)];
  if (!opener) return undefined;

  const network = memoryNetwork({ ...faults, seed, rush: true });
  const sockets = await Promise.all(parts.map(({ name }) => network.open(name)));
  const transcript = new Transcript(parts.map(({ name }) => name));
  const tempo = new Tempo(random, BEAT);
  const { clock } = sockets[0]!;
  const standstill = new Standstill(clock, BEAT, () => troupe.idle, protocol.regions ? 3 * REGION_BEATS : 0);
  const timers = new Map(versions.flatMap((one) => one.roles).map((machines) => [machines, tempo.timers(machines)]));
  const sent: Passed[] = [];
  const received: (Passed & { type: PayloadType })[] = [];
  let cut = false;
  const record = recorder((happening) => {
    if (happening.type === "dropped") transcript.drop(happening.member);
    if (happening.type === "failed") transcript.fail(happening.member);
    if (happening.type !== "sent") return;
    const { agent: from, event } = happening;
    for (const { message, to: all, payload } of event.sends)
      for (const to of all) sent.push({ from, to, message, payload });
    cut ||= event.move.acts.length > 0 && transcript.events.length >= MAX_EVENTS;
    if (cut) return transcript.freeze();
    transcript.add(from, event, happening.interrupts);
    for (const act of event.move.acts)
      if ("pick" in act && !act.from) cast.set(act.pick, [...cast.get(act.pick)!, ...event.picks.get(act.pick)!]);
    tempo.turn();
  });
  const troupe: Troupe = new Troupe(
    (trace) => {
      if (!cut) standstill.moved();
      record(trace);
      if (!cut) disruptions.follow(trace);
    },
    () => cut && transcript.delivered,
  );

  const sides = new Map(parts.map(({ name }) => [name, name === opener.name || random() < alike ? 0 : 1]));
  const machinesOf = (name: string, played: string) =>
    versions[sides.get(name)!]!.roles.find(([own]) => own!.role === played)!;
  // An interrupter can be named later, and so have either version.
  const late = [...timers.keys()].filter(([own]) => !parts.some(({ machines }) => machines[0]!.role === own!.role));
  const playing = new Set([...parts.map(({ name, machines }) => machinesOf(name, machines[0]!.role)), ...late]);
  const disruptions = new Disruptions(
    Array.from(playing, (machines) => ({ machines, timers: timers.get(machines) })),
    { clock, random: seeded(seed + 0.625), pause: BEAT / 6, quiet: BEAT * REGION_BEATS },
  );
  const unserved: string[] = [];
  let [recruits, over] = [0, false];
  /** The agents that a handler names for a late role. They too can have either version. */
  const recruit = async ({ pick, least }: { pick: string; least?: number }): Promise<string[]> => {
    const names = Array.from({ length: least === undefined ? 1 : leastOf(pick) + 1 }, () => `${pick}-${++recruits}`);
    for (const name of names) {
      const socket = await network.open(name);
      if (over) await socket.close();
      else troupe.add(performerOf(name, pick, socket));
    }
    return names;
  };
  const performerOf = (name: string, played: string, socket: Socket): Performer => {
    if (!sides.has(name)) sides.set(name, random() < alike ? 0 : 1);
    const version = versions[sides.get(name)!]!;
    const machines = machinesOf(name, played);
    if (!machines[0]!.joins) unserved.push(name);
    const hesitate = (contested: boolean) => tempo.hesitate(contested);
    const interruptions = protocol.regions ? () => disruptions.interruptions : undefined;
    const player = codeOf(randomRole(machines, { random, clock: socket.clock, hesitate, interruptions, recruit }));
    const observers = (machine: Machine) =>
      (version.protocol.messages![machine.protocol.name] ?? []).map(({ name: message, payload: type }) => [
        memberKey(message),
        ({ from, payload }) => {
          received.push({ from, to: name, message, payload, type });
          transcript.received(name, from, message);
          troupe.review();
        },
      ]);
    const role = assemble(machines, (machine) => ({
      ...moveHandlers(machine, (key) => player.of(machine).callback(key)),
      on: Object.fromEntries(observers(machine)),
    }));
    return {
      socket,
      settings: { name, idle: 2 ** 40 },
      role,
      timers: timers.get(machines),
      joins: machines[0]!.joins !== undefined,
    };
  };
  const performers = parts.map(({ name, machines }, index) => performerOf(name, machines[0]!.role, sockets[index]!));
  await Promise.race([troupe.perform(performers, opener.name, cast, protocol), standstill.watch()]);
  standstill.stop();
  disruptions.stop();
  transcript.freeze();
  const services = protocol.roles.flatMap(({ name, service }) => (service ? cast.get(name)! : []));
  const run = {
    cast: Object.fromEntries(cast),
    sides,
    unserved,
    transcript,
    sent: [...sent],
    received: [...received],
    cut,
    results: [...troupe.results.values()],
    waiting: [...troupe.open].filter((agent) => !services.includes(agent) && !transcript.isDropped(agent)),
  };
  cut = over = true;
  await troupe.close(false);
  return run;
}

/** Throws unless it is a conversation of both versions. Gives how many payloads crossed, and how many lost a field. */
export function judge(run: MixedRun, versions: readonly [Spec, Spec]) {
  const { cast, sides, transcript, sent, received, cut, results, waiting } = run;
  for (const result of results) if ("error" in result) assert.fail(`abandoned: ${String(result.error)}`);
  const { events, notices } = transcript;
  const views = Object.fromEntries(transcript.views);
  const told = results.flatMap((result) => ("outcome" in result ? [finalsOf(result.outcome.final)] : []));
  for (const { file, protocol, completion, concurrent } of versions) {
    const { finals } = follow(
      file,
      protocol.name,
      cast,
      events.map((event) => ({ ...event, interrupt: event.interrupts === true })),
    );
    const final = cut ? null : [...finals].find((one) => told.every((some) => some.length === 0 || some.includes(one)));
    assert.notEqual(final, undefined, "the run is not complete, or not in the final that the agents were told");
    check(
      { protocol: protocol.name, cast, events, views, final, notices },
      concurrent ? "each" : "",
      file,
      MAX_EVENTS,
      completion,
    );
  }
  if (!cut) assert.deepEqual(waiting, [], "some agents wait for ever");

  const counts = { crossed: 0, trimmed: 0 };
  const unread = [...sent];
  for (const { from, to, message, payload, type } of received) {
    const [original] = unread.splice(
      unread.findIndex((one) => one.from === from && one.to === to),
      1,
    );
    const due = knownPart(original!.payload ?? {}, type);
    assert.deepEqual(
      [message, plain(payload ?? {})],
      [original!.message, plain(due)],
      `${to} got another payload than ${from} sent`,
    );
    counts.crossed += Number(sides.get(from) !== sides.get(to));
    counts.trimmed += Number(JSON.stringify(plain(due)) !== JSON.stringify(plain(original!.payload ?? {})));
  }
  return counts;
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** Records become their entries in order, so that neither prototypes nor the order of keys count. */
function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (value instanceof Uint8Array) return { bytes: [...value] };
  return isRecord(value)
    ? {
        entries: Object.keys(value)
          .sort()
          .map((key) => [key, plain(value[key])]),
      }
    : value;
}

/** The value without the fields that a reader of this type does not know. */
function knownPart(value: unknown, type: PayloadType): unknown {
  if (typeof type === "function") return knownPart(value, type());
  if (typeof type === "string" || value === null) return value;
  if ("nullable" in type) return knownPart(value, type.nullable);
  if ("list" in type && Array.isArray(value)) return value.map((item) => knownPart(item, type.list));
  if (!isRecord(value)) return value;
  if ("map" in type)
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, knownPart(item, type.map)]));
  if ("union" in type)
    return knownPart(
      value,
      type.union.find((member) => holdsTag(member, type.tag, value[type.tag]))!,
    );
  assert("fields" in type);
  const known = type.fields.filter(({ name }) => Object.hasOwn(value, name));
  return Object.fromEntries(known.map((field) => [field.name, knownPart(value[field.name], field.type)]));
}

function holdsTag(type: PayloadType, tag: string, value: unknown): boolean {
  if (typeof type === "function") return holdsTag(type(), tag, value);
  if (typeof type === "string") return false;
  if ("fields" in type) return holdsTag(type.fields.find(({ name }) => name === tag)!.type, tag, value);
  return "oneOf" in type && type.oneOf.some((option) => option === value);
}
