// Serves the two pages, and tells each tab the name of its agent.
import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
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

const FILES = [
  ["/", "visitor.html", "text/html"],
  ["/staff", "staff.html", "text/html"],
  ["/visitor.js", "visitor.js", "text/javascript"],
  ["/staff.js", "staff.js", "text/javascript"],
  ["/style.css", "style.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

export function site(folder: string, users: Users): RequestListener {
  const files = new Map<string, { type: string; body: Buffer }>();
  for (const [path, name, type] of FILES) files.set(path, { type, body: readFileSync(join(folder, name)) });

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
