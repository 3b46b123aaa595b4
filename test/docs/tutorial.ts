// The tutorial as steps to follow.
import { blocksOf } from "./pages.js";

export interface Command {
  readonly command: string;
  readonly output: string;
  /** The exit status. */
  readonly status: number;
}

export type Step = Command | { readonly file: string; readonly text: string };

export const tutorial = blocksOf("docs/tutorial.md");

/** In order. A `diff` block changes a file that was saved before, and gives its whole new text. */
export function stepsOfTutorial(): Step[] {
  const saved = new Map<string, string>();
  return tutorial.flatMap(({ language, file, text }): Step[] => {
    if (language === "console")
      return [...text.matchAll(/^\$ (.*)\n([^$]*)/gm)].map(([, command = "", output = ""]) => ({
        command,
        output,
        status: output.startsWith("error") ? 1 : 0,
      }));
    if (!file) return [];
    const lines = (mark: RegExp) => text.match(mark)!.join("\n");
    const whole = language === "diff" ? saved.get(file)!.replace(lines(/(?<=^-).*/gm), lines(/(?<=^\+).*/gm)) : text;
    saved.set(file, whole);
    return [{ file, text: whole }];
  });
}
