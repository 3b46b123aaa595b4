// Finds which parts of two versions of one chart stand for each other, by walking both from their entries.
import type { Span } from "../diagnostics/source.js";
import type { Arrow, CallNode, ChoiceNode, Node, ParallelNode, Protocol, Region, Transition } from "../joint/model.js";
import { eventKey, printEach, printInvoke, printTransition, senderKey } from "../joint/print.js";
import { interruptsOf, regionsOf } from "../joint/regions.js";
import { both, differ, type Pair } from "./difference.js";
import { match, type Matching } from "./match.js";
import type { Renames } from "./renames.js";
import { nodesOf, pastNotices, printUntimed, transitionKey, type WrittenArrow } from "./written.js";

/** An arrow that both versions have. */
export interface Link {
  /** What it leaves, to begin a sentence with. */
  readonly subject: string;
  readonly spans: Pair<Span>;
  readonly arrows: Pair<WrittenArrow>;
}

/** Something that one version has, at a node that both have. */
export interface Lone<T> {
  readonly item: T;
  readonly at: Pair<Node>;
  readonly isNew: boolean;
}

/** As many events in a row as are taken for one insertion. */
const MOST_STEPS = 20;

export class Alignment {
  readonly nodes: Pair<Node>[] = [];
  readonly transitions: Pair<Transition>[] = [];
  readonly loneTransitions: Lone<Transition>[] = [];
  /** Finals of a callee for which one version has a continuation. */
  readonly loneExits: Lone<string>[] = [];
  readonly regions: Pair<Region>[] = [];
  /** Regions that hold a node in one version only. */
  readonly loneRegions: Lone<Region>[] = [];
  /** The links that lead to the same place, and those that do not. */
  readonly kept: Link[] = [];
  readonly diverted: Link[] = [];
  /** Links that get to the same place, but in one version by way of more events. */
  readonly detours: { readonly link: Link; readonly steps: readonly Transition[]; readonly isNew: boolean }[] = [];
  private readonly partners = new Map<Node, Node>();
  private readonly taken = new Set<Node>();

  /** With `byName`, states and finals that keep their names stand for each other wherever the arrows lead. */
  constructor(
    readonly protocols: Pair<Protocol>,
    private readonly renames: Renames,
    byName: boolean,
  ) {
    if (byName) this.pairByName();
    const spans = both(protocols, ({ entry }) => pastNotices(entry).to.span);
    this.follow(`The start of \`${protocols[1].name}\``, spans, [protocols[0].entry, protocols[1].entry]);
    for (const pair of this.nodes) {
      this.visitRegions(pair, byName);
      this.visit(pair);
    }
  }

  private pairByName(): void {
    const [olds, news] = both(this.protocols, nodesOf);
    const named = both(this.protocols, ({ nodes }) => nodes.filter((node) => nameOf(node) !== undefined));
    for (const [was, is] of match(named, (node) => nameOf(node) ?? "").pairs) {
      this.partners.set(was, is);
      this.taken.add(was).add(is);
      if (olds.has(was) && news.has(is)) this.nodes.push([was, is]);
    }
  }

  private visit([was, is]: Pair<Node>): void {
    if (was.kind === "choice" && is.kind === "choice") this.visitChoice([was, is]);
    else if (was.kind === "call" && is.kind === "call") this.visitCall([was, is]);
    else if (was.kind === "parallel" && is.kind === "parallel") this.visitParallel([was, is]);
    else if (was.kind === "each" && is.kind === "each") {
      const targets = both([was, is], ({ declaration }) => declaration.target.span);
      this.follow(`The start of a dialogue in \`${is.state?.name}\``, [was.span, is.span], [was.dialogue, is.dialogue]);
      this.follow(`\`${printEach(is)}\``, targets, [was.next, is.next]);
    }
  }

  private visitRegions(at: Pair<Node>, byName: boolean): void {
    if (at.every(({ region }) => !region)) return;
    const [olds, news] = both(at, regionsOf);
    const isFree = (region: Region): boolean => !this.regions.some((pair) => pair.includes(region));
    const written = (region: Region): string =>
      interruptsOf(this.protocols[olds.includes(region) ? 0 : 1], region)
        .map(transitionKey)
        .sort()
        .join();
    const free = both([olds, news], (regions) => regions.filter(isFree));
    const byDepth = olds.length === news.length ? [() => ""] : [];
    const keys = byName ? [({ state }: Region) => state.name, written, ...byDepth] : [...byDepth, written];
    for (const pair of match(free, ...keys).pairs) {
      this.regions.push(pair);
      const [was, is] = [this.protocols[0].interrupts.get(pair[0]), this.protocols[1].interrupts.get(pair[1])];
      if (was && is) this.pair([was, is]);
    }
    const isShared = (region: Region): boolean =>
      this.regions.some(([was, is]) => (was === region || is === region) && olds.includes(was) && news.includes(is));
    for (const item of [...olds, ...news])
      if (!isShared(item)) this.loneRegions.push({ item, at, isNew: news.includes(item) });
  }

  private visitChoice(at: Pair<ChoiceNode>): void {
    const { pairs, removed, added } = this.matchTransitions(at);
    for (const item of removed) this.loneTransitions.push({ item, at, isNew: false });
    for (const item of added) this.loneTransitions.push({ item, at, isNew: true });
    for (const pair of pairs) {
      this.transitions.push(pair);
      this.follow(`\`${printTransition(pair[1])}\``, both(pair, targetSpan), pair);
    }
  }

  private visitCall(at: Pair<CallNode>): void {
    const invokes = both(at, ({ invoke }) => invoke);
    // The finals of another protocol have nothing to do with those of the first.
    if (differ(invokes, ({ protocol }) => this.renames.masked(protocol.text))) return;
    const { pairs, removed, added } = match(
      both(at, ({ exits }) => [...exits]),
      ([final]) => final,
      ([final]) => this.renames.masked(final),
    );
    for (const [item] of removed) this.loneExits.push({ item, at, isNew: false });
    for (const [item] of added) this.loneExits.push({ item, at, isNew: true });
    for (const [[, was], [, is]] of pairs)
      this.follow(`An ending of \`${printInvoke(invokes[1])}\``, [invokes[0].span, invokes[1].span], [was, is]);
  }

  private visitParallel(at: Pair<ParallelNode>): void {
    const branches = both(at, (node) => node.branches);
    const byCallee = ({ callee }: CallNode): string => this.renames.masked(callee.name);
    for (const pair of match(branches, ({ invoke }) => printInvoke(invoke), byCallee).pairs) this.pair(pair);
    const lines = both(at, (node) => node.lines);
    const spans = both(at, ({ declaration }) => declaration.span);
    for (const [was, is] of match(lines, (line) => this.renames.masked(printPattern(line))).pairs)
      this.follow(`The ending \`${printPattern(is)}\``, spans, [was.arrow, is.arrow]);
  }

  /** Those that are equal, and then those that are most alike. */
  private matchTransitions(at: Pair<ChoiceNode>): Matching<Transition> {
    const target = (transition: Transition): string => nameOf(pastNotices(transition).to) ?? "";
    const isStep = at.every(({ named, transitions }) => !named && transitions.length === 1);
    return match(
      both(at, ({ transitions }) => transitions),
      transitionKey,
      (transition) => this.renames.masked(printUntimed(transition)),
      ({ event }) => eventKey(event),
      actsKey,
      (transition) => (isStep ? "" : `${senderKey(transition.event)} ${target(transition)}`),
    );
  }

  private follow(subject: string, spans: Pair<Span>, arrows: Pair<Arrow>): void {
    const link = { subject, spans, arrows: both(arrows, pastNotices) };
    const [was, is] = both(link.arrows, ({ to }) => to);
    if (!this.fit([was, is]) && !this.isEditedStep([was, is])) {
      const added = this.stepsFrom(is, (node) => this.fit([was, node]));
      const detour = added ?? this.stepsFrom(was, (node) => this.fit([node, is]));
      if (detour) {
        this.detours.push({ link, steps: detour.steps, isNew: added !== undefined });
        return this.pair(added ? [was, detour.to] : [detour.to, is]);
      }
      if (!this.resemble([was, is])) return void this.diverted.push(link);
    }
    this.kept.push(link);
    this.pair([was, is]);
  }

  private pair([was, is]: Pair<Node>): void {
    if (this.taken.has(was) || was.kind === "end") return;
    this.partners.set(was, is);
    this.taken.add(was).add(is);
    this.nodes.push([was, is]);
  }

  /** Whether they stand for each other, or are free to and have something in common. */
  private fit([was, is]: Pair<Node>): boolean {
    if (this.taken.has(was) || this.taken.has(is)) return this.partners.get(was) === is;
    const masked = (text: string | undefined): string | undefined => text && this.renames.masked(text);
    if (was.kind === "end" && is.kind === "end") return masked(was.outcome) === masked(is.outcome);
    if (was.kind === "final" && is.kind === "final") return masked(was.name) === masked(is.name);
    if (was.kind !== "choice" || is.kind !== "choice") return was.kind === is.kind;
    const transitions = both([was, is], (node) => node.transitions);
    if (transitions.every(({ length }) => length === 0)) return true;
    return match(transitions, transitionKey, (transition) => masked(printUntimed(transition)) ?? "").pairs.length > 0;
  }

  /** One event with other details, and not an event more or less, since the same follows it. */
  private isEditedStep(nodes: Pair<Node>): boolean {
    const [was, is] = both(nodes, (node) => this.onlyEvent(node));
    if (!was || !is || actsKey(was) !== actsKey(is)) return false;
    return this.fit([pastNotices(was).to, pastNotices(is).to]);
  }

  private onlyEvent(node: Node): Transition | undefined {
    const isFree = node.kind === "choice" && !this.taken.has(node);
    return isFree && node.transitions.length === 1 ? node.transitions[0] : undefined;
  }

  private resemble([was, is]: Pair<Node>): boolean {
    if (this.taken.has(was) || this.taken.has(is) || was.kind !== "choice" || is.kind !== "choice") return false;
    return (!was.named && !is.named) || this.matchTransitions([was, is]).pairs.length > 0;
  }

  /** The events, each the only one of its node, that lead on to a node that is `wanted`. */
  private stepsFrom(from: Node, wanted: (node: Node) => boolean): { steps: Transition[]; to: Node } | undefined {
    const steps: Transition[] = [];
    for (let to = from, only; (only = this.onlyEvent(to)) && steps.length < MOST_STEPS;) {
      steps.push(only);
      to = pastNotices(only).to;
      if (wanted(to)) return { steps, to };
    }
    return undefined;
  }
}

/** Of a state or a final. */
export function nameOf(node: Node): string | undefined {
  return node.kind === "final" ? node.name : node.named ? node.state?.name : undefined;
}

export function printPattern({ pattern }: ParallelNode["lines"][number]): string {
  return `(${pattern.map((final) => final ?? "_").join(", ")})`;
}

function actsKey({ event }: Transition): string {
  return event.acts.map((act) => (act.kind === "send" ? act.message.name : act.kind)).join();
}

function targetSpan(transition: Transition): Span {
  const { declaration, event } = transition;
  const isLast = nameOf(pastNotices(transition).to) !== undefined;
  return declaration && "target" in declaration && isLast ? declaration.target.span : event.span;
}
