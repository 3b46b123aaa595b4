// Who may use the gateway. A web page must not, even one in a browser on the same machine.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Problem } from "./problem.js";

export const TOKEN_VARIABLE = "PSC_GATEWAY_TOKEN";

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/;

export interface Access {
  readonly token: string | undefined;
  /** It listens on loopback, under this name. Elsewhere it cannot know its names, and the token stands in for them. */
  readonly loopbackName: string | undefined;
}

/** Throws a `Problem`. */
export function guard({ headers }: IncomingMessage, { token, loopbackName }: Access): void {
  const host = headers.host?.toLowerCase() ?? "";
  if (loopbackName !== undefined && !LOOPBACK.test(host) && host.replace(/:\d+$/, "") !== loopbackName)
    throw new Problem("foreign-host", "The Host header must be localhost or a loopback address.");
  if (headers.origin !== undefined && headers.origin.toLowerCase() !== `http://${host}`)
    throw new Problem("foreign-origin", "The gateway takes no requests from pages of other origins.");
  // A page's images and scripts are fetched with no Origin.
  if (headers["sec-fetch-site"] === "cross-site" || headers["sec-fetch-site"] === "same-site")
    throw new Problem("foreign-origin", "The gateway takes no requests from pages of other origins.");
  if (token === undefined) return;
  const [, given] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  if (given !== undefined && timingSafeEqual(digest(given), digest(token))) return;
  throw new Problem(
    "unauthorized",
    `Send the gateway's ${TOKEN_VARIABLE} in the header "Authorization: Bearer TOKEN".`,
    {},
    { "www-authenticate": `Bearer realm="psc gateway"${given === undefined ? "" : ', error="invalid_token"'}` },
  );
}

/** Digests have one length, so the time of the comparison does not give the token's away. */
function digest(text: string): Uint8Array {
  return createHash("sha256").update(text).digest();
}
