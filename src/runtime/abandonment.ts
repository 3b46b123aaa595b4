// Why a conversation could not go on, as one agent learns it and as it tells its neighbours.
import type { Reader, Writer } from "./bytes.js";
import type { Link, LinkEnd } from "./link/link.js";

const wording = {
  aborted: "aborted it",
  handler: "has a handler that threw",
  payload: "sent an invalid payload",
  protocol: "sent what the protocol forbids",
  silent: "stayed silent for too long",
  restarted: "has restarted",
  closed: "has closed",
  unreachable: "cannot be reached",
  version: "runs another version of the protocol",
  refused: "refused it",
  ended: "had already ended its part",
} as const;

export type AbandonReason = keyof typeof wording;

export interface Cause {
  readonly reason: AbandonReason;
  /** The agent at fault, if this one may know it. */
  readonly agent: string | undefined;
  /** Its role in the started protocol, if that is known. */
  readonly role?: string | undefined;
  /** For a person. It is passed on, so the runtime puts no agent's name in it. */
  readonly detail: string;
  /** For a person at this agent, in place of the detail. It is not passed on. */
  readonly note?: string | undefined;
  /** What was thrown here, if anything. */
  readonly error?: unknown;
}

const MAX_DETAIL = 1000;

/** How a conversation or a stream ends that could not go on. */
export class AbandonedError extends Error {
  override readonly name = "AbandonedError";
  /** The id of the conversation or stream. */
  readonly conversation: string;
  readonly reason: AbandonReason;
  /** The agent at fault. It is named only to agents that have exchanged events with it. */
  readonly agent: string | undefined;
  /** Its role in the started protocol. Of those who may not know the agent, only the one that called `start` is told. */
  readonly role: string | undefined;

  /** `group`: the role is a group's. */
  constructor(conversation: string, what: string, { reason, agent, role, detail, note, error }: Cause, group = false) {
    const unnamed = role === undefined ? "a participant" : `${group ? "one of " : ""}the ${role}`;
    // Whoever is to deploy the missing version must know which role lacks it.
    const also = reason === "version" && role !== undefined ? `, ${unnamed},` : "";
    const subject = agent === undefined ? unnamed : JSON.stringify(agent) + also;
    const more = note ?? detail;
    const message = `The ${what} was abandoned: ${subject} ${wording[reason]}${more && ` (${more})`}.`;
    super(message, error === undefined ? undefined : { cause: error });
    this.conversation = conversation;
    this.reason = reason;
    this.agent = agent;
    this.role = role;
  }
}

export function abandonmentOf(conversation: string, protocol: string, cause: Cause, group: boolean): AbandonedError {
  return new AbandonedError(conversation, `${protocol} conversation`, cause, group);
}

/** The detail for whatever user code has thrown or given as a reason, which can be any value. */
export function textOf(value: unknown): string {
  try {
    return String(value instanceof Error ? value.message : value);
  } catch {
    return "";
  }
}

const linkReasons: Record<LinkEnd, AbandonReason> = {
  closed: "closed",
  silent: "silent",
  restarted: "restarted",
  "unknown-peer": "unreachable",
  misbehaved: "protocol",
  replaced: "unreachable",
};

export function causeOfEnd({ peer, detail }: Link, why: LinkEnd): Cause {
  const note = detail ?? (why === "unknown-peer" ? "no address is listed for it" : undefined);
  return { reason: linkReasons[why], agent: peer, detail: "", note, error: detail && new Error(detail) };
}

/** It can blame its sender or its receiver. Of anyone else it gives at most the `role`, since the receiver may not know them. */
export function writeCause(
  writer: Writer,
  { reason, agent, detail }: Cause,
  from: string,
  to: string,
  role?: string,
): void {
  writer.string(reason);
  writer.byte(agent === from ? 1 : agent === to ? 2 : 0);
  // The detail of a refusal names the role.
  const hidden = reason === "refused" && agent !== from;
  writer.string(hidden ? "" : detail.slice(0, MAX_DETAIL).toWellFormed());
  if (role) writer.string(role);
}

export function readCause(reader: Reader, from: string, to: string): Cause {
  const reason = reader.string();
  const agent = [undefined, from, to][reader.byte()];
  const detail = reader.string().slice(0, MAX_DETAIL);
  const role = reader.remaining > 0 ? reader.string().slice(0, MAX_DETAIL) : undefined;
  // A later release may add reasons.
  return { reason: isReason(reason) ? reason : "aborted", agent, role, detail };
}

function isReason(text: string): text is AbandonReason {
  return Object.hasOwn(wording, text);
}

/** A peer has sent an event that is not allowed where the conversation is. */
export class Violation extends Error {
  constructor(
    message: string,
    readonly reason: AbandonReason = "protocol",
  ) {
    super(message);
  }
}
