// A label is all that a recipient sees of an event, payload and agents aside. The checker and the runtime must agree on it.
import type { Notice } from "./machine.js";

/** Stands for the differences among the recipients, which reveal their members and not how they were written. */
export const UNNAMED = "…";

/** The part of a label that all recipients of a send share. `terms` are the parts of its set of recipients. */
export function labelStem(protocol: string, sender: string, message: string, terms: readonly string[]): string {
  return `${protocol}: ${sender} ${message} to ${list(terms)}`;
}

/** `own` are the terms that hold this recipient. */
export function label(stem: string, own: readonly string[]): string {
  return stem.includes(",") ? `${stem} as ${list(own)}` : stem;
}

/** What an agent sees of an event that brings it no message, before its notices are added. */
export function senderLabel(protocol: string, sender: string): string {
  return `${protocol}: ${sender}`;
}

/** `notices` are those of the event whose names hold this recipient. */
export function withNotices(text: string, notices: readonly Notice[]): string {
  return notices.reduce((all, notice) => `${all} + notice ${notice.label} to ${notice.to}`, text);
}

/** The labels of the notices that `withNotices` has added. */
export function noticesIn(text: string): number[] {
  return Array.from(text.matchAll(/ \+ notice (\d+) to /g), ([, number]) => Number(number));
}

/** What a member sees of the end of regions of one call. It is a label by itself, or is appended to the event's. */
export function mark(protocol: string, regions: readonly number[], interrupted: boolean): string {
  return ` + ${protocol} ${interrupted ? "interrupts" : "ends"} ${regions.toSorted((a, b) => a - b).join(", ")}`;
}

/** What `mark` was given, if the label has a mark. */
export function markIn(text: string): { regions: number[]; interrupted: boolean } | undefined {
  const [, how, regions] = / \+ \S+ (interrupts|ends) ([\d, ]+)$/.exec(text) ?? [];
  return regions === undefined ? undefined : { regions: regions.split(", ").map(Number), interrupted: how !== "ends" };
}

function list(terms: readonly string[]): string {
  return [...new Set(terms)].sort().join(", ");
}

/** No label may have this code, which says that a fingerprint follows. */
export const VERSION_CODE = 0;

/**
 * What travels in place of a label: its FNV-1a hash. The checker refuses a file in which two labels share one.
 * Given the code of a text that comes `before`, it is the code of the two together.
 */
export function labelCode(text: string, before = 0x811c9dc5): number {
  let hash = before;
  for (const byte of new TextEncoder().encode(text)) hash = Math.imul(hash ^ byte, 0x01000193);
  return hash >>> 0;
}
