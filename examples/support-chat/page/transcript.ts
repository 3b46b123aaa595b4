import type { Turn } from "../../../generated/support-chat.js";
import { Store } from "./store.js";

export interface Entry {
  readonly speaker: Turn["speaker"] | "note";
  readonly text: string;
  /** The model is still writing it. */
  readonly growing?: boolean;
}

/** What a chat has shown so far. A role's observers write it. */
export class Transcript extends Store<readonly Entry[]> {
  constructor() {
    super([]);
  }

  add(...entries: readonly Entry[]): void {
    this.set([...this.snapshot().map((entry) => ({ ...entry, growing: false })), ...entries]);
  }

  note(text: string): void {
    this.add({ speaker: "note", text });
  }

  grow(text: string): void {
    const last = this.snapshot().at(-1);
    if (last?.growing) this.set(this.snapshot().with(-1, { ...last, text: last.text + text }));
    else this.add({ speaker: "model", text, growing: true });
  }

  finish(): void {
    this.add();
  }
}
