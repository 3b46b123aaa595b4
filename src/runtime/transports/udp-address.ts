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

export function isNumeric(host: string): boolean {
  return /^[\d.]+$|:/.test(host);
}
