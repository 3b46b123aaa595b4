import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Source } from "../diagnostics/source.js";
import { Errors, Stopped } from "./errors.js";
import { Grammar, type FileParts } from "./grammar.js";
import { Lexer } from "./lexer.js";
import { fileTooLarge, limits } from "./limits.js";
import type { Comment, Token } from "./tokens.js";
import type { File } from "./tree.js";

export interface Parsed {
  /** Always a tree. An item with an error in it may be missing, so later stages should run only on a clean one. */
  readonly file: File;
  readonly diagnostics: Diagnostic[];
  readonly tokens: readonly Token[];
  readonly comments: readonly Comment[];
}

let grammar: Grammar | undefined;

export function parse(source: Source): Parsed {
  const errors = new Errors(source);
  const lexer = new Lexer(errors);
  const parts: FileParts = { imports: [], types: [], messages: [], protocols: [] };
  try {
    if (source.text.length > limits.fileBytes) errors.stop(0, 0, fileTooLarge);
    lexer.run();
    grammar ??= new Grammar({ validate: false });
    grammar.read(lexer.tokens, errors, parts);
  } catch (thrown) {
    if (!(thrown instanceof Stopped)) throw thrown;
  }
  const last = (diagnostic: Diagnostic) => Number(diagnostic.code === "limit");
  const diagnostics = errors.list.sort((a, b) => last(a) - last(b) || a.span.start - b.span.start);
  return { file: { source, ...parts }, diagnostics, tokens: lexer.tokens, comments: lexer.comments };
}
