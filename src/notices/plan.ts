// Which notices each event of a chart carries, while the search changes its mind.
import { copyProtocols } from "../joint/copy.js";
import type { Node, Notice, Protocol } from "../joint/model.js";
import type { Reason } from "../joint/notices.js";
import type { Module } from "../projection/position.js";
import type { SearchBudget } from "./budget.js";
import { compareText } from "./order.js";
import type { OwnEvent } from "./own-events.js";
import type { RoleGraph } from "./role-graph.js";
import { FIRST, NONE, Sites, type Entry, type Hearer, type Site } from "./sites.js";
import type { Survey } from "./survey.js";

/** What changing one label costs, in visits to a position. */
const WORK_PER_HEARER = 10;

export function isOwnEvent({ transition }: Site): boolean {
  return transition.event.acts.length === 0;
}

export class Plan {
  readonly sites: Sites;
  private readonly graphs: readonly RoleGraph[];
  private readonly numbers = new Map<string, number>();

  /** It begins with no notices. */
  constructor(
    readonly survey: Survey,
    private readonly budget: SearchBudget,
  ) {
    this.sites = new Sites(survey, budget);
    this.graphs = [...this.sites.graphs.values()];
  }

  /** Some agent that must hear an event gets no notice of it. */
  get lacksForced(): boolean {
    return this.sites.obliged.some(({ entries }) => entries.every(({ label }) => label === NONE));
  }

  /** Gives the first label to the notices that `blind` and `race` ask for. Says whether they can all be sent. */
  force(): boolean {
    const { exits, unled } = this.survey.mustHear;
    let complete = exits.length + unled.size === 0;
    for (const { entries } of this.sites.obliged) {
      if (entries.some(({ label }) => label !== NONE)) continue;
      const [narrowest] = entries.toSorted((a, b) => a.hearers.length - b.hearers.length);
      if (narrowest) this.set(narrowest, FIRST);
      else complete = false;
    }
    return complete;
  }

  /** Removes every notice that would reach one of those roles. */
  takeBack(isMeant: (module: Module) => boolean): void {
    for (const { entries } of this.sites.all)
      for (const entry of entries) if (entry.hearers.some(({ step }) => isMeant(step.to.module))) this.set(entry, NONE);
  }

  /** Takes over the labels of a plan for the same protocol with other events of notices. */
  follow(other: Plan): void {
    const byOrigin = new Map<Node | OwnEvent | undefined, Site[]>();
    for (const site of other.sites.all) {
      const origin = other.originOf(site);
      if (!byOrigin.get(origin)?.push(site)) byOrigin.set(origin, [site]);
    }
    for (const site of this.sites.all) {
      const same = byOrigin
        .get(this.originOf(site))
        ?.find(({ transition }) => transition.event === site.transition.event || isOwnEvent(site));
      for (const entry of site.entries)
        this.set(entry, same?.entries.find(({ recipient }) => recipient.name === entry.recipient.name)?.label ?? NONE);
    }
  }

  /** The events of notices that have one which `counts`. */
  ownEventsWith(counts: (entry: Entry) => boolean): Set<Node | OwnEvent | undefined> {
    const sent = (entry: Entry): boolean => entry.label !== NONE && counts(entry);
    return new Set(
      this.sites.all.filter((site) => isOwnEvent(site) && site.entries.some(sent)).map((site) => this.originOf(site)),
    );
  }

  /** Why the notice must be sent whatever the views are, given the others of its event. */
  obligation(entry: Entry): Reason | undefined {
    let reason: Reason | undefined;
    for (const { must, entries } of entry.hearers)
      if (must && reason !== "blind" && entries.every((other) => other === entry || other.label === NONE))
        reason = must;
    return reason;
  }

  set(entry: Entry, label: number): void {
    if (entry.label === label) return;
    entry.label = label;
    entry.site.signature = undefined;
    for (const hearer of entry.hearers) if (hearer.exit) hearer.graph.relabel(hearer.exit, this.seenBy(hearer));
    this.budget.spend(WORK_PER_HEARER * entry.hearers.length);
  }

  /** A finding that the checker is sure to have with these notices, `blind` and `race` aside. */
  judge(): Reason | undefined {
    const { graphs } = this;
    for (const graph of graphs) {
      const reason = graph.judge();
      if (reason) return reason;
    }
    for (const graph of graphs) {
      const reason = graph.judgeReturns();
      if (reason) return reason;
      const { ties } = graph;
      this.budget.spend(1 + ties.length);
      for (let at = 0; at < ties.length; at += 2)
        if (this.signatureOf(ties[at]) !== this.signatureOf(ties[at + 1])) return "hidden-choice";
    }
    return undefined;
  }

  /** The chart with these notices. Each recipient's labels count from 1, as the walk meets them. */
  completed(): Protocol {
    const notices = new Map<Site | undefined, Notice[]>();
    for (const { name, entries } of this.sites.recipients.toSorted((a, b) => compareText(a.name, b.name))) {
      const numbers = new Map<number, number>();
      for (const entry of entries) {
        if (entry.label === NONE) continue;
        const label = numbers.get(entry.label) ?? numbers.set(entry.label, numbers.size + 1).size;
        const notice = { to: name, label, because: this.obligation(entry) ?? entry.because };
        if (!notices.get(entry.site)?.push(notice)) notices.set(entry.site, [notice]);
      }
    }
    const { root, analysis } = this.survey;
    const copies = copyProtocols(analysis.joint.protocols, {
      notices: (transition) => notices.get(this.sites.byTransition.get(transition)) ?? transition.notices,
    });
    return copies.get(root) ?? root;
  }

  private originOf({ transition }: Site): Node | OwnEvent | undefined {
    return this.survey.origins.get(transition.from);
  }

  /** The same number wherever the agent sees the same. A notice to a role, the common case, needs no lookup. */
  private seenBy({ bare, base, entries }: Hearer): number {
    let seen = base;
    for (const { recipient, label } of entries) {
      if (label === NONE) continue;
      seen = recipient.isRole
        ? base + label * this.sites.labels.size
        : -this.numberOf(`${seen} ${recipient.name} ${label}`);
    }
    return seen === base ? bare : seen;
  }

  private signatureOf(number: number | undefined): number | undefined {
    const site = this.sites.all[number ?? -1];
    const textOf = ({ recipient, label }: Entry): string => (label === NONE ? "" : `${recipient.name} ${label};`);
    return site && (site.signature ??= this.numberOf(site.entries.map(textOf).join("")));
  }

  private numberOf(text: string): number {
    return this.numbers.get(text) ?? this.numbers.set(text, this.numbers.size + 1).size;
  }
}
