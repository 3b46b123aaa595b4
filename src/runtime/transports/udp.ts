import type { Socket as NodeSocket } from "node:dgram";
import { makeRoom } from "../link/make-room.js";
import { nextTurn } from "./host.js";
import { isLoopback } from "./loopback.js";
import { SystemClock } from "./system-clock.js";
import type { Address, Receive, Socket, Transport } from "./transport.js";
import { ADDRESS_FORMS, formatAddress, type HostAndPort, isNumeric, parseAddress } from "./udp-address.js";
import { HostLookup } from "./udp-lookup.js";
import type { UdpOptions } from "./udp-options.js";

const BUFFER_SIZE = 4 * 2 ** 20;
const SLAB_SIZE = 2 ** 16;
const MAX_PARSED = 4096;
/** Node queues without limit what the system cannot take at once. */
const MAX_QUEUED = 8 * 2 ** 20;

/** Real UDP. Needs Node. */
export function udp(options: UdpOptions = {}): Transport {
  const { peers = {} } = options;
  if (options.port !== undefined && (!Number.isInteger(options.port) || options.port < 0 || options.port > 65_535))
    throw new RangeError(`port must be an integer from 0 to 65535, but is ${JSON.stringify(options.port)}`);
  if (options.host === "") throw new RangeError("host must be an address or a host name, but is empty");
  if (typeof peers !== "function")
    for (const [name, address] of Object.entries(peers)) if (address !== undefined) checked(name, address);
  return {
    async open(name, agent) {
      if (typeof process === "undefined" || !process.getBuiltinModule) throw new Error("UDP needs Node 20.16 or later");
      const clock = new SystemClock();
      const listed = parseAddress(agent?.addressOf(name) ?? "");
      const { host = defaultHost(name, listed), port = listed?.port ?? 0 } = options;
      const addressOf = (peer: string): string | undefined =>
        (typeof peers === "function" ? peers(peer) : Object.hasOwn(peers, peer) ? peers[peer] : undefined) ??
        agent?.addressOf(peer);
      try {
        const local = await localAddress(host.replace(/^\[(.*)\]$/, "$1"));
        // Only `true` opts out: the text "false", from an environment variable, must not.
        if (!isLoopback(local) && !agent?.encrypted && options.insecure !== true)
          throw new Error("beyond loopback, give createAgent a key and a roster, or give udp `insecure: true`");
        const family = local.includes(":") ? 6 : 4;
        const hosts = new HostLookup(family, clock);
        return new UdpSocket(await bound(local, port, hosts), addressOf, hosts, clock);
      } catch (cause) {
        throw new Error(`cannot listen on UDP ${formatAddress(host, port)}: ${reason(cause)}`, { cause });
      }
    },
  };
}

/** Always loopback. */
function defaultHost(name: string, listed: HostAndPort | undefined): string {
  if (!listed || listed.host === "localhost") return "127.0.0.1";
  if (isNumeric(listed.host) && isLoopback(listed.host)) return listed.host;
  const subject = `the roster lists ${JSON.stringify(name)} at ${formatAddress(listed.host, listed.port)}`;
  throw new Error(`${subject}, but udp stays on loopback unless it is given a host, such as "0.0.0.0" or "::"`);
}

function checked(name: string, address: string): HostAndPort {
  const parsed = parseAddress(address);
  if (parsed) return parsed;
  const expected = `must be like ${ADDRESS_FORMS}`;
  throw new RangeError(`the address of ${JSON.stringify(name)} ${expected}, but is ${JSON.stringify(address)}`);
}

/** A name with both kinds of address means IPv4, as it does to a peer with the default socket. */
async function localAddress(host: string): Promise<string> {
  const all = await process.getBuiltinModule("node:dns").promises.lookup(host, { all: true });
  return (all.find(({ family }) => family === 4) ?? all[0])?.address ?? host;
}

function bound(address: string, port: number, { lookup }: HostLookup): Promise<NodeSocket> {
  const type = address.includes(":") ? "udp6" : "udp4";
  const socket = process.getBuiltinModule("node:dgram").createSocket({ type, lookup });
  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => void socket.close(() => reject(error));
    socket.once("error", fail);
    socket.bind({ address, port, exclusive: true }, () => {
      // From here on an error means a datagram lost, which the link mends.
      socket.off("error", fail).on("error", () => {});
      raiseBuffers(socket);
      resolve(socket);
    });
  });
}

/** Linux grants what it can of a request that is too large, but other systems refuse it. */
function raiseBuffers(socket: NodeSocket): void {
  for (let size = BUFFER_SIZE; size >= 2 ** 18; size /= 2) {
    try {
      socket.setRecvBufferSize(size);
      socket.setSendBufferSize(size);
      return;
    } catch {
      continue;
    }
  }
}

function reason(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const code = "code" in error ? error.code : undefined;
  if (code === "EADDRINUSE") return "the port is in use";
  if (code === "EADDRNOTAVAIL") return "that is not an address of this machine";
  if (code === "EACCES") return "this process may not use that port";
  return code === "ENOTFOUND" ? "there is no such host" : error.message;
}

class UdpSocket implements Socket {
  readonly address: Address;
  readonly clock: SystemClock;
  private readonly socket: NodeSocket;
  private readonly addressOf: (name: string) => string | undefined;
  private readonly loopback: boolean;
  private readonly hosts: HostLookup;
  private readonly parsed = new Map<Address, HostAndPort>();
  /** Node may keep what it is given to send, so datagrams are copied to memory that is never used twice. */
  private slab = Buffer.allocUnsafeSlow(SLAB_SIZE);
  private used = 0;
  private receive: Receive | undefined;
  private closed: Promise<void> | undefined;

  constructor(
    socket: NodeSocket,
    addressOf: (name: string) => string | undefined,
    hosts: HostLookup,
    clock: SystemClock,
  ) {
    const { address, port } = socket.address();
    this.address = formatAddress(address, port);
    this.socket = socket;
    this.addressOf = addressOf;
    this.loopback = isLoopback(address);
    this.hosts = hosts;
    this.clock = clock;
    // Most datagrams come from where the last one did.
    let last = { host: "", port: 0, address: "" };
    socket.on("message", (datagram, { address: host, port: from }) => {
      if (from !== last.port || host !== last.host) last = { host, port: from, address: formatAddress(host, from) };
      this.receive?.(datagram, last.address);
    });
  }

  random(bytes: Uint8Array): void {
    process.getBuiltinModule("node:crypto").randomFillSync(bytes);
  }

  resolve(name: string): Address | undefined {
    const address = this.addressOf(name);
    if (address === undefined) return undefined;
    const { host } = checked(name, address);
    const subject = `the address of ${JSON.stringify(name)}, ${address},`;
    if (host.includes(":") && !this.address.startsWith("["))
      throw new RangeError(`${subject} is IPv6, but this agent listens on IPv4; give it the host "::1" or "::"`);
    if (this.loopback && isNumeric(host) && !host.startsWith("127.") && !isLoopback(host))
      throw new RangeError(`${subject} is beyond loopback, but this agent listens on ${this.address}; give it a host`);
    if (this.address.startsWith("[::1]") && isNumeric(host) && !host.includes(":"))
      throw new RangeError(
        `${subject} is IPv4, but this agent listens on IPv6 only; give it the host "127.0.0.1" or "::"`,
      );
    if (this.hosts.isUnknown(host)) throw new Error(`${subject} names a host that was not found`);
    return address;
  }

  send(datagram: Uint8Array, to: Address): void {
    const target = this.parsed.get(to) ?? this.parse(to);
    if (!target || this.closed) return;
    if (this.used + datagram.length > SLAB_SIZE) {
      if (this.socket.getSendQueueSize() > MAX_QUEUED) return;
      this.slab = Buffer.allocUnsafeSlow(SLAB_SIZE);
      this.used = 0;
    }
    this.slab.set(datagram, this.used);
    this.socket.send(this.slab, this.used, datagram.length, target.port, target.host);
    this.used += datagram.length;
  }

  listen(receive: Receive): void {
    this.receive = receive;
  }

  close(): Promise<void> {
    this.receive = undefined;
    // A turn later, so that what the system could not take at once has its chance to leave.
    return (this.closed ??= new Promise((resolve) => nextTurn(() => this.socket.close(resolve))));
  }

  private parse(address: Address): HostAndPort | undefined {
    const target = parseAddress(address);
    makeRoom(this.parsed, MAX_PARSED);
    if (target) this.parsed.set(address, target);
    return target;
  }
}
