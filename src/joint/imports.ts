// Finds and parses the files that a file imports, directly or not.
import type { Source } from "../diagnostics/source.js";
import { parse } from "../syntax/parse.js";
import type * as tree from "../syntax/tree.js";
import { printList } from "./print.js";
import type { Report } from "./report.js";

/** Gives the file that `specifier` names in `importer`. One file must always have the same `path`. */
export type Load = (specifier: string, importer: Source) => Source | { readonly error: string };

export interface Imports {
  /** The well-formed files, each after those that it imports. */
  readonly files: readonly tree.File[];
  /** The file of each import, unless that has been reported as unreadable, malformed or cyclic. */
  readonly targets: ReadonlyMap<tree.Import, tree.File>;
  readonly sources: readonly Source[];
}

const maxFiles = 10_000;

// A library is parsed once, however many files import it, if the loader keeps its sources.
const parsed = new WeakMap<Source, ReturnType<typeof parse>>();

export function parseOnce(source: Source): ReturnType<typeof parse> {
  const result = parsed.get(source) ?? parse(source);
  parsed.set(source, result);
  return result;
}

export function followImports(root: tree.File, load: Load, report: Report): Imports {
  const files: tree.File[] = [];
  const targets = new Map<tree.Import, tree.File>();
  const sources = [root.source];
  const known = new Map<string, tree.File | undefined>([[root.source.path, root]]);
  const stack = [{ file: root, next: 0 }];
  const open = new Set([root]);

  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const declaration = top.file.imports[top.next++];
    if (!declaration) {
      files.push(top.file);
      open.delete(top.file);
      stack.pop();
      continue;
    }
    const { span, text } = declaration.path;
    const source = load(text, top.file.source);
    if ("error" in source) {
      const message = `Cannot import ${JSON.stringify(text)}: ${source.error.replace(/\.$/, "")}.`;
      const example = text.endsWith(".psc") ? "" : `, such as ${JSON.stringify(`${text}.psc`)}`;
      report.invalid(span, message, `Give the path of a \`.psc\` file, relative to this one${example}.`);
    } else if (known.has(source.path)) {
      const file = known.get(source.path);
      if (file && open.has(file)) {
        const cycle = stack.slice(stack.findIndex((frame) => frame.file === file));
        const paths = cycle.map((frame) => frame.file.source.path);
        const related = cycle.slice(0, -1).flatMap((frame) => frame.file.imports[frame.next - 1] ?? []);
        report.invalid(
          span,
          paths.length === 1 ? "This file imports itself." : `The imports of ${printList(paths)} form a cycle.`,
          "Move what the files share into a file of its own. Protocols that call each other belong in one file.",
          { related: related.slice(0, 8).map(({ path }) => ({ span: path.span, message: "part of the cycle" })) },
        );
      } else if (file) targets.set(declaration, file);
    } else if (sources.length >= maxFiles) {
      const help = "Look for a link that gives one file many paths.";
      report.add({ code: "limit", span, message: `The imports reach more than ${maxFiles} files.`, help });
    } else {
      const { file, diagnostics } = parseOnce(source);
      sources.push(source);
      for (const diagnostic of diagnostics) report.add(diagnostic);
      known.set(source.path, diagnostics.length > 0 ? undefined : file);
      if (diagnostics.length > 0) continue;
      targets.set(declaration, file);
      open.add(file);
      stack.push({ file, next: 0 });
    }
  }
  return { files, targets, sources };
}
