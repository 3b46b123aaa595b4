// Which lines of a parallel call some tuple of finals selects, without listing the tuples.
import { LimitError } from "../diagnostics/limit-error.js";
import type { ParallelNode } from "../joint/model.js";

export interface Selection {
  /** For each line that is the first match of some tuple, by index, one such tuple. */
  readonly selected: ReadonlyMap<number, readonly string[]>;
  /** A tuple that no line matches. */
  readonly missing: readonly string[] | undefined;
}

/** A line, and the branches whose finals it has yet to compare. */
interface Row {
  readonly line: number;
  readonly open: readonly number[];
}

interface Choice {
  readonly branch: number;
  readonly final: string;
  readonly earlier: Choice | undefined;
}

/** The problem is NP-hard, so there is a bound on how many comparisons are tried. */
const maxWork = 5_000_000;

/** `finals` holds, for each branch, the finals that it can end in. */
export function selectLines(node: ParallelNode, finals: readonly ReadonlySet<string>[]): Selection {
  const selected = new Map<number, readonly string[]>();
  let missing: readonly string[] | undefined;
  if (finals.some((names) => names.size === 0)) return { selected, missing };
  const tuple = (last: Choice | undefined): string[] => {
    const names = finals.map(([first = ""]) => first);
    for (let choice = last; choice; choice = choice.earlier) names[choice.branch] = choice.final;
    return names;
  };
  const all = node.lines.map(({ pattern }, line) => {
    return { line, open: pattern.flatMap((final, branch) => (final === undefined ? [] : [branch])) };
  });

  const pending: { rows: readonly Row[]; choice?: Choice }[] = [{ rows: all }];
  const seen = new Set<string>();
  let work = 0;
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { rows, choice: earlier } = next;
    const [first] = rows;
    const branch = first?.open[0];
    if (!first) missing ??= tuple(earlier);
    else if (branch === undefined) selected.set(first.line, selected.get(first.line) ?? tuple(earlier));
    if (branch === undefined) continue;
    for (const final of [...(finals[branch] ?? [])].reverse()) {
      const left: Row[] = [];
      for (const row of rows) {
        const wanted = node.lines[row.line]?.pattern[branch];
        work++;
        if (wanted !== undefined && wanted !== final) continue;
        const open = wanted === undefined ? row.open : row.open.filter((other) => other !== branch);
        left.push({ line: row.line, open });
        work += open.length;
        if (open.length === 0) break;
      }
      const key = left.map(({ line, open }) => `${line}:${open.join()}`).join(" ");
      if (!seen.has(key)) pending.push({ rows: left, choice: { branch, final, earlier } });
      seen.add(key);
      if (work > maxWork) throw tooIntricate(node);
    }
  }
  return { selected, missing };
}

function tooIntricate({ declaration }: ParallelNode): LimitError {
  return new LimitError(
    declaration.span,
    `The lines of these parallel calls take more than ${maxWork} comparisons to tell apart.`,
    "Use fewer lines, or group some of the calls in a subprotocol that sums up their finals.",
  );
}
