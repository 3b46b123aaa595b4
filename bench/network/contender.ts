// One way to play rounds: a 64-byte question to every member, and all their answers.

export const BODY = 64;

export interface Setting {
  readonly members: number;
  /** The chance that a datagram is lost, each way. */
  readonly loss: number;
  /** What the two sides share beforehand. */
  readonly shared: string;
}

export interface Asker {
  /** Plays rounds in `lanes` conversations at once. `more` is asked after each round. */
  play(lanes: number, more: () => boolean): Promise<unknown>;
  close(): unknown;
}

export interface Contender {
  /** Runs in the members' process, and gives their addresses. */
  answer(setting: Setting): Promise<string[]>;
  ask(addresses: readonly string[], setting: Setting): Promise<Asker>;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Rounds over anything that carries 64-byte messages, the first two of which say whose they are. */
export class Lanes {
  private missing: number[] = [];
  private next: (lane: number) => void = () => {};

  constructor(private readonly members: readonly ((question: Buffer) => unknown)[]) {}

  answered(answer: Buffer, at = 0): void {
    const lane = answer.readUInt16LE(at);
    const missing = (this.missing[lane] ?? 0) - 1;
    this.missing[lane] = missing;
    if (missing === 0) this.next(lane);
  }

  play(lanes: number, more: () => boolean): Promise<void> {
    const questions = times(lanes, () => Buffer.alloc(BODY));
    questions.forEach((question, lane) => question.writeUInt16LE(lane));
    const ask = (lane: number): void => {
      const question = questions[lane];
      this.missing[lane] = this.members.length;
      if (question) for (const send of this.members) send(question);
    };
    return new Promise((resolve) => {
      let open = lanes;
      this.next = (lane) => (more() ? ask(lane) : --open === 0 && resolve());
      times(lanes, ask);
    });
  }
}
