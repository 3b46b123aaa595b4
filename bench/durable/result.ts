// What each row of the suite gives.
import { printTable, verdict } from "../support.js";

export interface Result {
  readonly work: string;
  readonly figure: string;
  readonly against?: string;
  readonly ratio?: number;
  /** Absent if the figure is only for information. */
  readonly target?: readonly [text: string, met: boolean];
}

export function printResults(title: string, results: readonly Result[]): void {
  const rows = results.map(({ work, figure, against = "", ratio, target }) => [
    work,
    figure,
    against,
    ratio?.toFixed(2) ?? "",
    target ? `${target[0]}, ${verdict(target[1])}` : "",
  ]);
  printTable(title, [["work", "figure", "against", "ratio", "target"], ...rows]);
}
