// The same specification, with its declarations in the opposite order and its states renamed.
import { parsed } from "../../reference/parsed.js";

interface Span {
  readonly start: number;
  readonly end: number;
}

export function rewritten(text: string): string {
  /** By where it starts, each stretch that gives way to another, or to new text. */
  const edits = new Map<number, { end: number; by: Span | string }[]>();
  const edit = ({ start, end }: Span, by: Span | string) =>
    edits.set(start, [...(edits.get(start) ?? []), { end, by }]);
  const reverse = (items: readonly { span: Span }[] = []) =>
    items.forEach(({ span }, index) => edit(span, items.at(-1 - index)!.span));
  const visit = (node: any, rename: (word: any) => void): void => {
    if (typeof node !== "object" || !node) return;
    for (const list of [node.messages, node.states, node.transitions, node.interrupts, node.branches]) reverse(list);
    for (const { span } of node.properties ?? []) edit(span, "");
    if (node.body) rename(node.name);
    if (node.target) rename(node.target);
    for (const [key, child] of Object.entries(node)) if (key !== "span") visit(child, rename);
  };
  for (const protocol of parsed(text).protocols) {
    const names = new Map<string, string>();
    visit(protocol, ({ text: name, span }) => {
      if (protocol.finals.some((final) => final.name.text === name)) return;
      if (!names.has(name)) names.set(name, `Place${999 - names.size}`);
      edit(span, names.get(name)!);
    });
  }
  const render = ({ start, end }: Span): string => {
    let out = "";
    for (let at = start; at < end;) {
      const found = edits.get(at)?.find((one) => at > start || one.end < end);
      out += !found ? text[at] : typeof found.by === "string" ? found.by : render(found.by);
      at = found?.end ?? at + 1;
    }
    return out;
  };
  return render({ start: 0, end: text.length });
}
