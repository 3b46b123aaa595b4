// Which pages may connect. A browser sends a site's cookies whichever page asks, and says which page it is.
import type { IncomingMessage } from "node:http";

/** Throws for an entry that no browser would send. */
export function parseOrigins(origins: readonly string[]): ReadonlySet<string> {
  if (!Array.isArray(origins)) throw new TypeError(`origins must be a list, such as ["https://shop.example"]`);
  return new Set(
    origins.map((origin: string) => {
      const url = URL.canParse(origin) ? new URL(origin) : undefined;
      if (url?.host && !url.host.includes("*") && /^\/?$/.test(url.pathname)) return `${url.protocol}//${url.host}`;
      throw new RangeError(`an origin must be like "https://shop.example", but is ${JSON.stringify(origin)}`);
    }),
  );
}

/** A request with no origin is from no page. */
export function isForeign(
  { headers: { origin, host } }: IncomingMessage,
  listed: ReadonlySet<string>,
  tls: boolean,
): boolean {
  if (origin === undefined || listed.has(origin)) return false;
  // A plain server may be behind a proxy that ends TLS.
  const own = (tls ? ["https"] : ["http", "https"]).map((scheme) => `${scheme}://${host ?? ""}`);
  return !own.some((url) => URL.canParse(url) && new URL(url).origin === origin);
}
