// Who a request is from. Put your own sign-in here.
import { createHash, randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";

const digest = (secret: string): string => createHash("sha256").update(secret).digest("hex").slice(0, 32);
const cookie = (name: string, value: string): string => `${name}=${value}; Path=/; HttpOnly; SameSite=Lax`;
const cookieOf = (request: IncomingMessage, name: string): string | undefined =>
  new RegExp(`(?:^|; )${name}=([\\w-]+)`).exec(request.headers.cookie ?? "")?.[1];

export const urlOf = (request: IncomingMessage): URL | null => URL.parse(request.url ?? "", "http://desk");
export const isStaff = (agent: string): boolean => agent.startsWith("staff/");

export class Users {
  private readonly staffDigest: string;

  constructor(private readonly staffKey: string) {
    this.staffDigest = digest(staffKey);
  }

  /** Everyone gets a session. A link with the staff's key in it makes them one of the staff too. */
  cookiesFor(request: IncomingMessage): string[] {
    const cookies = cookieOf(request, "session") ? [] : [cookie("session", randomUUID())];
    return this.isKey(urlOf(request)?.searchParams.get("key")) ? [...cookies, cookie("staff", this.staffKey)] : cookies;
  }

  /** One name is one agent, so each tab has its own. Other agents see it, so it must not give the session away. */
  agentOf(request: IncomingMessage): string | undefined {
    const session = cookieOf(request, "session");
    const tab = urlOf(request)?.searchParams.get("tab") ?? "";
    if (!session || !/^[\w-]{1,36}$/.test(tab)) return undefined;
    return `${this.isKey(cookieOf(request, "staff")) ? "staff" : "visitor"}/${digest(session)}/${tab}`;
  }

  private isKey(given: string | null | undefined): boolean {
    return digest(given ?? "") === this.staffDigest;
  }
}
