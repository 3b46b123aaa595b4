// One conversation in which every role is played at random, over a network with faults.
import type { Agents } from "../../machine/agents.js";
import type { Machine, Pick } from "../../machine/machine.js";
import type { Socket } from "../link/socket.js";
import { seeded } from "../random.js";
import { withFaults, type FaultOptions, type FaultyTransport } from "../transports/faults.js";
import { memoryNetwork } from "../transports/memory.js";
import { checkNumber, checkSeed } from "../quantities.js";
import { systemClock } from "../transports/system-clock.js";
import type { Transport } from "../transports/transport.js";
import { udp } from "../transports/udp.js";
import { Disruptions } from "./disruptions.js";
import { endingOf, type Ending, type Onlooker } from "./ending.js";
import type { Lengths } from "./interruptions.js";
import { openersOf, partsOf, type CastMember } from "./opener.js";
import { randomRole } from "./random-player.js";
import { recorder } from "./recorder.js";
import { namedIn, Recruits } from "./recruits.js";
import { Standstill } from "./standstill.js";
import { REGION_BEATS, Tempo } from "./tempo.js";
import { Transcript, type Failure, type ReceivedMessage, type TranscriptEvent } from "./transcript.js";
import { castFor, Troupe, type Performer } from "./troupe.js";

/** As an idle time, it keeps a service in its part until it is closed. */
const NEVER = 2 ** 40;
/** In beats: how long an agent waits for a silent peer in real time, if one is to crash. */
const SILENT_BEATS = 50;
/** The share of the seeds that try to interrupt. A few of their interrupts lose a race. */
const INTERRUPTING = 0.54;
/** How many runs, with how many events in all, may be tried for one in which an agent can be killed. */
const MOST_TRIES = 24;
const MOST_EVENTS_TRIED = 2000;

export interface RehearsalOptions extends FaultOptions {
  /** By group. By default its least size, or 3 if that is more; for a late group, anything up to that each time. */
  readonly sizes?: Readonly<Record<string, number>>;
  /** By default 10,000, and 100 more for each agent. */
  readonly maxEvents?: number;
  /** A role, of which one agent is killed while a region is there to handle its failure. */
  readonly crash?: string | undefined;
  /** In memory, time is virtual and a seed gives the same run every time. Any other must find agents by name. */
  readonly transport?: "memory" | "udp" | Transport;
}

export interface Rehearsal extends Ending {
  /** A late role has all who were named for it, in order. */
  readonly cast: Readonly<Record<string, readonly string[]>>;
  /** In the order sent. */
  readonly events: readonly TranscriptEvent[];
  /** By agent, the messages that its handlers were told of. */
  readonly views: Readonly<Record<string, readonly ReceivedMessage[]>>;
  /** How many were sent, one for each agent reached. */
  readonly notices: number;
  readonly datagrams: { readonly sent: number; readonly lost: number };
  /** The agent that was killed, if the point for that came. */
  readonly crash: Failure | undefined;
  /** The agents that a keeper has found to have failed, or a hub has dropped. */
  readonly drops: readonly (Failure & { readonly by: string })[];
}

/** `roles` has, for each role of the protocol, its machine and then those of all that it can come to play. */
export async function rehearse(
  roles: readonly (readonly Machine[])[],
  options: RehearsalOptions,
  onlookerOf: (cast: ReadonlyMap<string, Agents>) => Onlooker,
): Promise<Rehearsal> {
  const interrupts = seeded((options.seed ?? 1) + 0.875)() < INTERRUPTING;
  if (!roles[0]?.[0]?.protocol.regions || !(interrupts || options.crash !== undefined))
    return (await perform(roles, options, onlookerOf)).rehearsal;
  const isVirtual = (options.transport ?? "memory") === "memory";
  const seeds = seeded((options.seed ?? 1) + 0.375);
  // The players' choices can lead past every region that handles the crash. Then the seed draws other choices.
  for (let tried = options, tries = 1, events = 0; ; tries++) {
    const inMemory = { ...tried, transport: "memory" } as const;
    // A first run that is left alone shows how many points there are to draw from. Up to that point, the second is the same.
    const { lengths, rehearsal: first } = await perform(roles, inMemory, onlookerOf);
    const second = async (how: RehearsalOptions): Promise<Rehearsal> =>
      (await perform(roles, how, onlookerOf, { lengths, interrupts })).rehearsal;
    if (options.crash === undefined) return second(tried);
    const run = await second(inMemory);
    events += first.events.length + run.events.length;
    // A run that goes wrong, or is cut off, is never passed over.
    const isWanted = run.crash !== undefined || run.final === undefined;
    if (isWanted || tries === MOST_TRIES || events > MOST_EVENTS_TRIED) return isVirtual ? run : second(tried);
    tried = { ...options, seed: Math.floor(seeds() * 2 ** 30) };
  }
}

/** With no `plan`, nobody crashes, and only a region that cannot end otherwise is interrupted. */
async function perform(
  roles: readonly (readonly Machine[])[],
  options: RehearsalOptions,
  onlookerOf: (cast: ReadonlyMap<string, Agents>) => Onlooker,
  plan?: { readonly lengths: Lengths | undefined; readonly interrupts: boolean },
): Promise<{ rehearsal: Rehearsal; lengths: Lengths | undefined }> {
  const protocol = roles[0]?.[0]?.protocol;
  if (!protocol) throw new RangeError("a protocol has at least one role");
  const { seed = 1, sizes = {} } = options;
  checkSeed(seed);
  const random = seeded(seed + 0.25);
  const cast = castFor(protocol, sizes);
  const parts = partsOf(roles, cast);
  const openers = openersOf(parts, cast);
  const opener = openers[Math.floor(random() * openers.length)];
  if (!opener) throw new RangeError(`nobody can open ${protocol.name} with groups of these sizes`);
  const { maxEvents = 10_000 + 100 * parts.length } = options;
  checkNumber("maxEvents", maxEvents, "a number from 0", (count) => count >= 0);

  const transcript = new Transcript(parts.map(({ name }) => name));
  const onlooker = onlookerOf(cast);
  const isVirtual = (options.transport ?? "memory") === "memory";
  const beat = isVirtual ? 2000 : 100;
  const tempo = new Tempo(random, beat);
  const services = new Set(protocol.roles.flatMap(({ name, service }) => (service ? (cast.get(name) ?? []) : [])));
  const { network, sockets, open } = await connect(
    parts.map(({ name }) => name),
    options,
  );
  const clock = sockets[0]?.clock ?? systemClock();
  const standstill = new Standstill(clock, beat, () => troupe.idle, protocol.regions ? 3 * REGION_BEATS : 0);
  const drops: Rehearsal["drops"][number][] = [];
  let crash: Failure | undefined;
  let cut = false;
  let fault: string | undefined;
  const record = recorder((happening) => {
    if (happening.type === "dropped" || happening.type === "failed") {
      const { agent: by, member: agent } = happening;
      if (!cut && !drops.some((drop) => drop.agent === agent))
        drops.push({ agent, by, events: transcript.events.length });
      if (happening.type === "failed") transcript.fail(agent);
      else transcript.drop(agent);
    }
    cut ||= happening.type === "sent" && happening.event.move.acts.length > 0 && transcript.events.length >= maxEvents;
    if (cut || fault !== undefined) return transcript.freeze();
    if (happening.type === "sent") {
      transcript.add(happening.agent, happening.event, happening.interrupts);
      for (const { role, agent } of namedIn(happening.event)) {
        cast.set(role, [...(cast.get(role) ?? []), agent]);
        if (protocol.roles.some(({ name, service }) => service && name === role)) services.add(agent);
      }
    }
    if (happening.type !== "sent" || happening.thread.partner === undefined) tempo.turn();
    standstill.moved();
    fault = onlooker.follow(happening);
  });
  const onlyServices = (agents: Iterable<string>): boolean => {
    for (const agent of agents) if (!services.has(agent)) return false;
    return true;
  };
  const troupe: Troupe = new Troupe(
    (trace) => {
      // A handler starts to think when its message arrives, however late that is.
      if ((trace.type === "received" || trace.type === "notice") && !cut) standstill.moved();
      record(trace);
      if (!cut) disruptions?.follow(trace);
    },
    (playing) =>
      fault !== undefined || ((cut || (onlooker.final !== undefined && onlyServices(playing))) && transcript.delivered),
  );

  const onMessage = (agent: string, from: string, message: string): void => {
    transcript.received(agent, from, message);
    troupe.review();
  };
  tempo.turn();
  const timers = new Map(roles.map((machines) => [machines, tempo.timers(machines)]));
  const victims = {
    includes: (agent: string): boolean => cast.get(options.crash ?? "")?.includes(agent) === true,
    kill(agent: string): void {
      if (cut) return;
      crash = { agent, events: transcript.events.length };
      transcript.fail(agent);
      standstill.moved();
      troupe.kill(agent);
    },
    after: plan ? undefined : Infinity,
  };
  const disruptions = protocol.regions
    ? new Disruptions(
        roles.map((machines) => ({
          machines,
          timers: timers.get(machines),
          count: cast.get(machines[0]?.role ?? "")?.length,
        })),
        { clock, random: seeded(seed + 0.625), pause: beat / 6, quiet: beat * REGION_BEATS, lengths: plan?.lengths },
        plan?.interrupts ? true : { after: Infinity },
        options.crash === undefined ? undefined : victims,
      )
    : undefined;
  const silence = isVirtual || options.crash === undefined ? undefined : beat * SILENT_BEATS;
  const recruits = new Recruits(cast, sizes);
  let closing = false;
  const recruit = async (pick: Pick): Promise<Agents> => {
    const names = recruits.draw(pick, random);
    const machines = roles.find(([own]) => own?.role === pick.pick) ?? [];
    for (const name of names) {
      const socket = await open(name);
      if (closing) await socket.close();
      else troupe.add(performerOf({ name, machines }, socket));
    }
    return names;
  };
  const performerOf = ({ name, machines }: CastMember, socket: Socket): Performer => ({
    socket,
    settings: { name, idle: NEVER, silence },
    mortal: options.crash !== undefined && machines[0]?.role === options.crash,
    role: randomRole(machines, {
      random,
      clock: socket.clock,
      hesitate: (contested) => tempo.hesitate(contested),
      interruptions: disruptions && (() => disruptions.interruptions),
      recruit,
      onMessage,
    }),
    timers: timers.get(machines),
    joins: machines[0]?.joins !== undefined,
  });
  const performers = parts.flatMap((part, index) => (sockets[index] ? performerOf(part, sockets[index]) : []));
  await Promise.race([troupe.perform(performers, opener.name, cast, protocol), standstill.watch()]);
  standstill.stop();
  disruptions?.stop();
  const datagrams = { ...network.counters };
  // A member that was dropped is told so only if it can be reached.
  const waiting = [...troupe.open].filter((agent) => !services.has(agent) && !transcript.isDropped(agent));
  const ending = endingOf({ onlooker, results: troupe.results, waiting, unreached: transcript.unreached, cut, fault });
  transcript.freeze();
  cut = closing = true;
  await troupe.close(onlooker.final !== undefined);
  const rehearsal = {
    cast: Object.fromEntries(cast),
    events: transcript.events,
    views: Object.fromEntries(transcript.views),
    notices: transcript.notices,
    datagrams: { sent: datagrams.sent, lost: datagrams.lost },
    crash,
    drops,
    ...ending,
  };
  return { rehearsal, lengths: disruptions?.lengths };
}

async function connect(
  names: readonly string[],
  options: RehearsalOptions,
): Promise<{ network: FaultyTransport; sockets: Socket[]; open: (name: string) => Promise<Socket> }> {
  const addresses = new Map<string, string>();
  const { transport = "memory" } = options;
  const network =
    transport === "memory"
      ? memoryNetwork({ ...options, rush: true })
      : withFaults(transport === "udp" ? udp({ peers: (name) => addresses.get(name) }) : transport, options);
  const sockets: Socket[] = [];
  const open = async (name: string): Promise<Socket> => {
    const socket = await network.open(name);
    addresses.set(name, socket.address);
    return socket;
  };
  try {
    for (const name of names) sockets.push(await open(name));
  } catch (error) {
    await Promise.all(sockets.map((socket) => socket.close()));
    throw error;
  }
  return { network, sockets, open };
}
