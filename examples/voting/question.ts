// Everyone keeps the same record of what is before the meeting: one question for each nested call of `Motion`.

export interface Question {
  readonly depth: number;
  /** The sum proposed, as amended so far. */
  sum: number;
  /** The sum that stands if the question is not carried. */
  readonly otherwise: number;
}

type Opening = { message: "move" | "amend"; payload: { text: string } } | { message: "closure" };

export const noBusiness = (): Question => ({ depth: 0, sum: 0, otherwise: 0 });

export const wording = (sum: number): string => `spend ${sum} on the garden`;

export function raise(parent: Question, opening: Opening): Question {
  const sum = opening.message === "closure" ? parent.sum : Number(/\d+/.exec(opening.payload.text));
  return { depth: parent.depth + 1, sum, otherwise: parent.sum };
}

/** An `end` hook: a question that is carried rewords the one above it. */
export function dispose({ data, input, final }: { data: Question; input: Question; final: string | undefined }): void {
  if (final === "Carried") input.sum = data.sum;
}
