// What one agent has told its peers, apart from when it did so and in which datagrams.
import type { Package } from "./wire/packages.js";

interface Told {
  /** Events, requests, grants, chunks and the like, in order. */
  readonly packages: object[];
  /** The highest acknowledgement. */
  taken: number;
  /** A stream's window. */
  advice?: number;
}

export class Meaning {
  /** By peer, and by conversation or stream. */
  readonly told: Record<string, Told> = {};

  add(peer: string, sent: Package | "end") {
    if (sent === "end") return void this.to(`${peer}, on the link`).packages.push({ kind: "end" });
    if (sent.kind === "probe") return;
    const told = this.to(`${peer}, in ${sent.tag}`);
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
