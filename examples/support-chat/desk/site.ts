// Serves the two pages, and tells each tab the name of its agent.
import { readdirSync, readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { extname, join } from "node:path";
import { urlOf, type Users } from "./users.js";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};
const PATHS: Record<string, string> = { "visitor.html": "/", "staff.html": "/staff" };

export function site(folder: string, users: Users): RequestListener {
  const files = new Map<string, { type: string; body: Buffer }>();
  for (const name of readdirSync(folder)) {
    const type = TYPES[extname(name)];
    if (type) files.set(PATHS[name] ?? `/${name}`, { type, body: readFileSync(join(folder, name)) });
  }

  return (request, response) => {
    const path = urlOf(request)?.pathname ?? "";
    const { type, body } = files.get(path) ?? {
      type: "text/plain",
      body: path === "/name" ? users.agentOf(request) : undefined,
    };
    response.writeHead(body === undefined ? 404 : 200, {
      "Content-Type": `${type}; charset=utf-8`,
      "Content-Security-Policy": POLICY,
      "X-Content-Type-Options": "nosniff",
      "Referrer-Policy": "same-origin",
      "Cache-Control": "no-store",
      "Set-Cookie": type === "text/html" ? users.cookiesFor(request) : [],
    });
    response.end(body);
  };
}
