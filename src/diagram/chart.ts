// A picture before its layout: nested boxes and labelled arrows.
import type { Level } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";

/** What the compiler has added is faint. */
export type Line = string | { readonly faint: string };

export interface Element {
  readonly id: string;
  readonly lines: readonly Line[];
  readonly span?: Span | undefined;
  readonly doc?: string | undefined;
  /** A box that is a region, or an arrow that is an interrupt or a part of one. */
  readonly interrupts?: boolean | undefined;
  readonly marks: { readonly code: string; readonly level: Level; readonly message: string }[];
}

export interface Box extends Element {
  /** A `start` is the dot that points at an initial state. `any` stands for every state around it. */
  readonly kind: "protocol" | "composite" | "state" | "call" | "final" | "start" | "any";
  readonly children: Box[];
  /** Those for which this is the innermost box around both ends. */
  readonly arrows: Arrow[];
  readonly parent: Box | undefined;
}

export interface Arrow extends Element {
  readonly from: Box;
  readonly to: Box;
}

type About = Pick<Element, "span" | "doc" | "interrupts">;

/** Of regions and interrupts. Their labels say as much in words. */
export const INTERRUPT_COLOR = "#6a1b9a";
const LINE_LENGTH = 30;

/** Breaks before a keyword where it can, and elsewhere only what would be twice too long. */
function wrapped(lines: readonly Line[], length: number): Line[] {
  const long = new RegExp(`\\S.{0,${2 * length}}(?=\\s|$)|\\S+`, "gu");
  return lines.flatMap((line): Line[] => {
    const rows: string[] = [];
    for (const phrase of textOf(line).split(/ (?=(?:to|and|with|into|==|>=|<=) )/)) {
      const last = rows.at(-1);
      if (last !== undefined && last.length + phrase.length < length) rows[rows.length - 1] = `${last} ${phrase}`;
      else rows.push(phrase);
    }
    return rows.flatMap((row) => row.match(long) ?? []).map((row) => reworded(line, row));
  });
}

export function textOf(line: Line): string {
  return typeof line === "string" ? line : line.faint;
}

export function reworded(line: Line, text: string): Line {
  return typeof line === "string" ? text : { faint: text };
}

export class Chart {
  readonly roots: Box[] = [];
  readonly elements: Element[] = [];

  /** Elements' ids begin with `prefix`, so that several charts can share a page. */
  constructor(private readonly prefix = "") {}

  box(kind: Box["kind"], parent: Box | undefined, lines: readonly Line[], about: About = {}): Box {
    const length = kind === "protocol" ? 3 * LINE_LENGTH : 1.5 * LINE_LENGTH;
    const box = { ...this.element("s", wrapped(lines, length), about), kind, children: [], arrows: [], parent };
    (parent?.children ?? this.roots).push(box);
    this.elements.push(box);
    return box;
  }

  arrow(from: Box, to: Box | undefined, lines: readonly Line[], about: About = {}): void {
    if (!to) return;
    const arrow = { ...this.element("t", wrapped(lines, LINE_LENGTH), about), from, to };
    let around = from.parent;
    while (around && !isWithin(to.parent, around)) around = around.parent;
    around?.arrows.push(arrow);
    this.elements.push(arrow);
  }

  /** The smallest element that was written around that place. */
  at({ source, start }: Span): Element | undefined {
    let [found, size]: [Element | undefined, number] = [undefined, Infinity];
    for (const element of this.elements) {
      const { span } = element;
      if (span?.source === source && span.start <= start && start < span.end && span.end - span.start < size)
        [found, size] = [element, span.end - span.start];
    }
    return found;
  }

  private element(letter: string, lines: Line[], { span, doc, interrupts }: About): Element {
    return { id: `${this.prefix}${letter}${this.elements.length}`, lines, span, doc, interrupts, marks: [] };
  }
}

export function isWithin(box: Box | undefined, outer: Box): boolean {
  return box !== undefined && (box === outer || isWithin(box.parent, outer));
}

/** With a line for each kind of finding, so that colour is not the only sign. */
export function labelOf({ lines, marks }: Element): Line[] {
  return [...lines, ...new Set(marks.map(({ level, code }) => `${level}: ${code}`))];
}

export function colorOf({ marks }: Element): string | undefined {
  if (marks.length === 0) return undefined;
  return marks.some(({ level }) => level === "error") ? "#c62828" : "#a15c00";
}
