// What one agent has told its peers, apart from when it did so and in which datagrams.
import type { Delivery } from "./wire/packages.js";

interface Told {
  /** Events, requests, grants, chunks and the like, in order. */
  readonly packages: { readonly kind: string }[];
  /** The highest acknowledgement. */
  taken: number;
  /** A stream's window. */
  advice?: number;
}

export class Meaning {
  /** By peer, and by conversation or stream. */
  readonly told: Record<string, Told> = {};

  add(peer: string, sent: Delivery) {
    if (typeof sent === "string") return void (this.to(`${peer}, on the link`).packages[0] = { kind: sent });
    if (sent.kind === "probe") return;
    const told = this.to(`${peer}, in ${sent.tag}`);
    // The answer to a probe that has crossed the abandon.
    if (sent.kind === "gone" && told.packages.at(-1)?.kind === "abandon") return;
    if (sent.content) told.packages.push({ kind: sent.kind, ...sent.content });
    if (sent.advice !== undefined) told.advice = sent.advice;
    told.taken = Math.max(told.taken, sent.taken);
  }

  /** Whether it has as many packages as `sent`, and acknowledges as much as `heard`. */
  reaches(sent: Meaning, heard: Meaning) {
    return (
      Object.entries(sent.told).every(
        ([key, { packages }]) => (this.told[key]?.packages.length ?? 0) >= packages.length,
      ) && Object.entries(heard.told).every(([key, { taken }]) => (this.told[key]?.taken ?? 0) >= taken)
    );
  }

  private to(key: string) {
    return (this.told[key] ??= { packages: [], taken: 0 });
  }
}
