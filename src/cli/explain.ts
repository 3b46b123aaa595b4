import { explain } from "../compiler/explain.js";
import { levels } from "../diagnostics/diagnostic.js";
import { pad, palette } from "../diagnostics/terminal.js";
import { hasColor, print, stdout } from "./output.js";

export function explainCommand(code: string | undefined): number {
  if (code === undefined) {
    for (const one of Object.keys(levels)) print(`${pad(one, 19)}${explain(one).description.replace(/\. .*/, ".")}\n`);
    return 0;
  }
  const paint = palette(hasColor(stdout));
  const { level, description, failing, repaired } = explain(code);
  const wrapped = description.replace(/(.{1,100})(?: |$)/g, "$1\n");
  const example = (title: string, text: string): string =>
    `\n${paint.strong(title)}\n\n${text.replace(/^(?=.)/gm, "    ")}`;
  print(
    `${paint[level](`${level}[${code}]`)}\n\n${wrapped}${example("Failing:", failing)}${example("Repaired:", repaired)}`,
  );
  return 0;
}
