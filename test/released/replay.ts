// Plays to one of today's agents what its released peers sent. A recorded packet leaves no earlier than it did, and
// only once the agent has told its peers as much as the released one had by then.
import type { MemoryNetwork } from "psc-lang/runtime";
import { Meaning } from "./meaning.js";
import { Peer } from "./peer.js";
import { datagramsOf, handshakeOf, LATENCY, type Recording } from "./recording.js";
import { Rules } from "./rules.js";
import { join, Reader, u48 } from "./wire/bytes.js";
import { Kind, Segments } from "./wire/datagrams.js";
import { readPackage, type Delivery } from "./wire/packages.js";

const readAll = (packages: (Buffer | "end" | "restarted")[]) =>
  packages.flatMap<Delivery>((one) => (typeof one === "string" ? one : (readPackage(one) ?? [])));
const tagOf = (id: string) => Number.parseInt(id.slice(0, 12), 16);

/** The recorded datagrams to and from one agent, each with the packages that it completes. */
function trafficOf(recording: Recording, agent: string) {
  const directions: Record<string, Segments> = {};
  return datagramsOf(recording)
    .filter(({ from, to }) => from === agent || to === agent)
    .map((one) => {
      const segments = (directions[`${one.from} ${one.to}`] ??= new Segments());
      const packages = readAll(one.packet?.segment ? segments.add(one.packet.segment) : []);
      if (one.datagram.kind === Kind.gone) packages.push("restarted");
      return { ...one, packages };
    });
}

export class Replay {
  private readonly peers = new Map<string, Peer>();
  private readonly sent;
  private readonly unplayed;
  private readonly meaning = new Meaning();
  private readonly rules = new Rules();
  private readonly faults: string[] = [];
  /** The ids of what the released agent opened, and of what today's has opened in its place. */
  private readonly ids = { recorded: [] as string[], live: [] as string[] };
  private readonly openedByPeers = new Set<string>();
  private readonly traffic;

  constructor(
    private readonly recording: Recording,
    private readonly agent: string,
  ) {
    this.traffic = trafficOf(recording, agent);
    this.sent = this.traffic.filter(({ from }) => from === agent);
    this.unplayed = this.traffic.filter(
      ({ to, datagram, packet }) => to === agent && (packet?.segment || datagram.kind === Kind.hello),
    );
    const seen = new Set<string>();
    for (const { from, packages } of this.traffic)
      for (const one of packages) {
        if (typeof one === "string" || one.id === undefined || seen.has(one.id)) continue;
        seen.add(one.id);
        if (from === agent) this.ids.recorded.push(one.id);
        else this.openedByPeers.add(one.id);
      }
  }

  /** Puts the recorded agents on the network. `restarts` is the scenario's. */
  async begin(network: MemoryNetwork, restarts: Record<string, number> = {}) {
    for (const { from: name, to, datagram } of this.traffic) {
      if (to !== this.agent || this.peers.has(name) || datagram.kind > Kind.welcome) continue;
      const socket = await network.open(name);
      const end = { name, peer: to, id: datagram.from, session: new Reader(datagram.body).u48() };
      const peer = new Peer(end, socket, handshakeOf(this.recording));
      this.peers.set(name, peer);
      const gone = this.traffic.find((one) => one.from === name && one.datagram.kind === Kind.gone);
      if (gone) network.clock.after(1000 * restarts[name]!, () => peer.link.forget(gone.datagram));
      socket.listen((bytes) => {
        try {
          for (const one of readAll(peer.receive(Buffer.from(bytes)))) this.hear(name, one);
        } catch (error) {
          this.faults.push(`to ${name}: ${String(error)}`);
        }
        this.play(network.clock.now());
      });
    }
    for (const { time } of this.unplayed) network.clock.after(time, () => this.play(network.clock.now()));
  }

  /** What must be the same, for the release and for today. */
  get expected() {
    return { faults: [], told: this.meaningBy(Infinity).told, unplayed: 0, unacknowledged: 0 };
  }

  get actual() {
    const unacknowledged = [...this.peers.values()].reduce((sum, { link }) => sum + link.outstanding.size, 0);
    return { faults: this.faults, told: this.meaning.told, unplayed: this.unplayed.length, unacknowledged };
  }

  private hear(peer: string, one: Delivery) {
    if (typeof one === "string") return this.meaning.add(peer, one);
    const { recorded, live } = this.ids;
    if (one.id !== undefined && !this.openedByPeers.has(one.id) && !live.includes(one.id)) live.push(one.id);
    const id = recorded[live.findIndex((id) => tagOf(id) === one.tag)];
    const asRecorded = id === undefined ? one : { ...one, tag: tagOf(id) };
    this.meaning.add(peer, asRecorded);
    this.rules.check(peer, asRecorded);
  }

  private play(now: number) {
    for (let next; (next = this.unplayed[0]); this.unplayed.shift()) {
      const { time, from, datagram, packet, packages } = next;
      const peer = this.peers.get(from)!;
      // An acknowledgement may be put off, so only one that had reached its peer is waited for.
      const due = time <= now && this.meaning.reaches(this.meaningBy(time), this.meaningBy(time - LATENCY));
      if (!due || !peer.open()) return;
      if (packet?.segment)
        peer.link.send({ ...packet, segment: { ...packet.segment, bytes: this.withLiveIds(packet.segment.bytes) } });
      else if (datagram.to !== 0) peer.link.ask(datagram);
      for (const one of packages) if (typeof one !== "string") this.rules.played(from, one);
    }
  }

  private meaningBy(time: number) {
    const meaning = new Meaning();
    for (const sent of this.sent) if (sent.time <= time) for (const one of sent.packages) meaning.add(sent.to, one);
    return meaning;
  }

  private withLiveIds(segment: Buffer) {
    const bytes = join(segment);
    const replace = (from: Buffer, to: Buffer) => {
      for (let at = bytes.indexOf(from); at >= 0; at = bytes.indexOf(from, at + 1)) to.copy(bytes, at);
    };
    for (const [index, live] of this.ids.live.entries()) {
      const recorded = this.ids.recorded[index] ?? live;
      replace(Buffer.from(recorded), Buffer.from(live));
      replace(u48(tagOf(recorded)), u48(tagOf(live)));
    }
    return bytes;
  }
}
