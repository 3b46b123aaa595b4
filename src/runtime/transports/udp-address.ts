export interface HostAndPort {
  readonly host: string;
  readonly port: number;
}

const ADDRESS = /^(?:\[([\da-f.]*:[\da-f:.]+(?:%[\w.-]+)?)\]|([\w.-]+)):(\d{1,5})$/i;

/** Reads "host:port" or "[IPv6 address]:port". */
export function parseAddress(address: string): HostAndPort | undefined {
  const match = ADDRESS.exec(address);
  const host = match?.[1] ?? match?.[2];
  const port = Number(match?.[3]);
  return host !== undefined && port >= 1 && port <= 65_535 ? { host, port } : undefined;
}

export function formatAddress(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

export const ADDRESS_FORMS = `"127.0.0.1:7000", "[::1]:7000" or "host:7000"`;

/** For a numeric address. Needs Node. */
export function isLoopback(address: string): boolean {
  const { BlockList } = process.getBuiltinModule("node:net");
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return loopback.check(address, address.includes(":") ? "ipv6" : "ipv4");
}

export function isNumeric(host: string): boolean {
  return /^[\d.]+$|:/.test(host);
}
