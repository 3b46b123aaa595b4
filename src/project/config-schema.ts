// Loaded only when there is a psc.yaml to read: yaml and zod take longer to load than a small file does to check.
import { isMap, isNode, isScalar, parseDocument, type Document } from "yaml";
import * as z from "zod/mini";
import { UsageError } from "../compiler/usage-error.js";
import { adjustable, levels, type Code } from "../diagnostics/diagnostic.js";
import { positionAt } from "../diagnostics/lines.js";
import { suggest } from "../diagnostics/suggest.js";
import { reason } from "./failure.js";
import type { Decoded } from "./read.js";

const path = (error: string) => z.string({ error }).check(z.minLength(1, { error }));
const filesError = "`files` must be a path, a folder or a glob, or a list of one or more.";

const atLeast = (name: string, least: number) => {
  const error = `\`${name}\` must be a whole number, ${least} or more.`;
  return z.optional(z.int({ error }).check(z.minimum(least, { error })));
};

const bounds = {
  extraMembers: atLeast("extraMembers", 0),
  recursion: atLeast("recursion", 1),
  states: atLeast("states", 1),
};
const level = z.optional(
  z.enum(["off", "warning", "error"], { error: "A warning's level is `off`, `warning` or `error`." }),
);
const warnings = Object.fromEntries(adjustable.map((code) => [code, level]));
const settings = {
  version: z.literal([1, "1"], { error: "This release of psc needs `version: 1`." }),
  files: z.optional(
    z.union([path(filesError), z.array(path(filesError)).check(z.minLength(1, { error: filesError }))], {
      error: filesError,
    }),
  ),
  out: z.optional(path("`out` must be the path of a folder.")),
  bounds: z.optional(z.strictObject(bounds, { error: "Expected bounds such as `recursion: 3`, one on each line." })),
  warnings: z.optional(
    z.strictObject(warnings, { error: "Expected levels such as `unused: error`, one on each line." }),
  ),
};
export const schema = z.strictObject(settings, { error: "Expected settings such as `version: 1`, one on each line." });

interface Fault {
  readonly offset: number;
  readonly message: string;
}

export function parseConfig({ source, fault }: Decoded): z.infer<typeof schema> {
  function refuse(faults: Fault[]): never {
    const lines = faults
      .sort((a, b) => a.offset - b.offset)
      .map(({ offset, message }) => {
        const { line, column } = positionAt(source, offset);
        return `${source.path}:${line}:${column}: ${message}`;
      });
    throw new UsageError(lines.join("\n"));
  }

  if (fault) refuse([{ offset: fault.span.start, message: fault.message }]);
  // The yaml package knows no lone CR, no-break space or indenting tab. Each replacement keeps the offsets.
  const text = source.text
    .replace(/\r(?!\n)/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(/^\t+/gm, (tabs) => " ".repeat(tabs.length));
  const document = parseDocument(text, { prettyErrors: false, logLevel: "silent" });
  const [malformed] = document.errors;
  if (malformed) refuse([{ offset: malformed.pos[0], message: `${malformed.message}.` }]);
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    // An unquoted glob such as *.psc reads as an alias.
    refuse([{ offset: Math.max(0, text.indexOf("*")), message: `${reason(error)}. Put a glob in quotes.` }]);
  }
  const result = schema.safeParse(value);
  return result.success ? result.data : refuse(result.error.issues.flatMap((issue) => locate(issue, document)));
}

function locate(issue: z.core.$ZodIssue, document: Document): Fault[] {
  const offsetOf = (node: unknown) => (isNode(node) ? (node.range?.[0] ?? 0) : 0);
  if (issue.code !== "unrecognized_keys") {
    return [{ offset: offsetOf(document.getIn(issue.path, true)), message: issue.message }];
  }
  const known = Object.keys(issue.path[0] === "bounds" ? bounds : issue.path[0] === "warnings" ? warnings : settings);
  const map = document.getIn(issue.path, true);
  const pairs = isMap(map) ? map.items : [];
  return issue.keys.map((name) => {
    const pair = pairs.find(({ key }) => isScalar(key) && String(key.value) === name);
    const meant = suggest(name, known);
    const isError = issue.path[0] === "warnings" && Object.hasOwn(levels, name) && levels[name as Code] === "error";
    const help = isError
      ? "That is an error, and errors cannot be silenced."
      : meant
        ? `Did you mean \`${meant}\`?`
        : `The settings are ${known.join(", ")}.`;
    return { offset: offsetOf(pair?.key), message: `Unknown setting \`${name}\`. ${help}` };
  });
}
