// Which notices each event of a chart carries, while the search changes its mind.
import type { Analysis } from "../checks/analysis.js";
import { copyProtocols } from "../joint/copy.js";
import { namesBound } from "../joint/liveness.js";
import type { Node, Notice, Protocol, Transition } from "../joint/model.js";
import { eventKey } from "../joint/print.js";
import { around } from "../joint/states.js";
import type { Step } from "../projection/position.js";
import type { SearchBudget } from "./budget.js";
import { analysisFor, type Cause } from "./judge.js";
import { mustHear, type MustHear } from "./must-hear.js";
import { compareText, walkOrder } from "./order.js";
import type { Extended, OwnEvent } from "./own-events.js";
import { Recipients } from "./recipients.js";
import { RoleGraph, UNSEEN, type Exit } from "./role-graph.js";

/** In place of a label: the notice is not sent. */
export const NONE = 0;
/** The label of the notices that only say that an event has happened. */
export const FIRST = 1;

/** One event out of one node. Transitions that differ only in their trigger share it, and so their notices. */
export interface Site {
  readonly number: number;
  readonly transition: Transition;
  readonly entries: Entry[];
  /** The same number for the same notices. */
  signature: number;
}

/** A name of one protocol. */
export interface Recipient {
  readonly number: number;
  readonly name: string;
  readonly isRole: boolean;
  readonly entries: Entry[];
}

/** A notice that may be sent. */
export interface Entry {
  readonly site: Site;
  readonly recipient: Recipient;
  readonly hearers: readonly Hearer[];
  label: number;
  /** The finding that came of the last attempt to do without it. */
  because: Cause | undefined;
}

/** An agent in one seat, at one event. */
interface Hearer {
  readonly graph: RoleGraph;
  readonly exit: Exit | undefined;
  /** What it sees of the event with no notice, and what its notices are added to. */
  readonly bare: number;
  readonly base: number;
  readonly must: Cause | undefined;
  readonly entries: Entry[];
}

export class Plan {
  readonly analysis: Analysis;
  readonly ranks: ReadonlyMap<Node, number>;
  readonly mustHear: MustHear;
  /** Protocols as the walk meets them; in each, roles by name and then bound names. */
  readonly recipients: Recipient[] = [];
  /** Whether there are only plain states, so that `judge` is exact. */
  readonly isPlain: boolean;
  private readonly sites: Site[] = [];
  private readonly byTransition = new Map<Transition, Site>();
  private readonly graphs: RoleGraph[] = [];
  private readonly obliged: Hearer[] = [];
  private readonly labels = new Map<string | number, number>();

  /** The chart must have no notices. */
  constructor(
    readonly chart: Extended,
    private readonly budget: SearchBudget,
  ) {
    this.analysis = analysisFor(chart.root, "heeded", budget);
    this.ranks = walkOrder(chart.root);
    this.mustHear = mustHear(this.analysis.modules);
    this.isPlain = [...this.ranks.keys()].every(({ kind }) => kind === "choice" || kind === "final");
    for (const node of this.ranks.keys()) if (node.kind === "choice") this.addSites(node.transitions);
    for (const protocol of new Set(Array.from(this.ranks.keys(), (node) => node.protocol))) this.addEntries(protocol);
  }

  /** Pairs of an event and a role. */
  get size(): number {
    return this.sites.reduce((sum, { transition }) => sum + transition.from.protocol.roles.length, 0);
  }

  /** Gives the first label to the notices that `blind` and `race` ask for. Says whether they can all be sent. */
  force(): boolean {
    let complete = this.mustHear.exits.length + this.mustHear.unled.size === 0;
    for (const { entries } of this.obliged) {
      if (entries.some(({ label }) => label !== NONE)) continue;
      const [narrowest] = entries.toSorted((a, b) => a.hearers.length - b.hearers.length);
      if (narrowest) this.set(narrowest, FIRST);
      else complete = false;
    }
    return complete;
  }

  /** Lets every event tell every role that it can which event it is, and tell members the names that it gives them. */
  tellAll(): void {
    const byText = new Map<string | Site, number>();
    for (const site of this.sites) {
      const { event, from, staysIn } = site.transition;
      const isOwn = event.acts.length === 0;
      // Those outside an `among` do not know which state it is left from, so its text would not tell them the event.
      const leaves = around(from.state).some((state) => state.among && !staysIn.includes(state));
      const key = isOwn || leaves ? site : eventKey(event);
      const label = byText.get(key) ?? FIRST + 1 + byText.size;
      byText.set(key, label);
      for (const entry of site.entries) {
        const { isRole, name } = entry.recipient;
        const isOnlyWay = entry.hearers.some(({ entries }) => !entries[0]?.recipient.isRole);
        if (isRole || isOnlyWay || entry.label !== NONE || namesBound(event).includes(name)) this.set(entry, label);
      }
    }
  }

  /** Takes over the labels of a plan for the same protocol with other events of notices. */
  follow(other: Plan): void {
    const labels = new Map<Node | OwnEvent | undefined, Map<string, number>>();
    const keyOf = ({ site, recipient }: Entry): string => `${recipient.name} ${eventKey(site.transition.event)}`;
    for (const entry of other.sites.flatMap(({ entries }) => entries)) {
      const origin = other.originOf(entry.site);
      labels.set(origin, (labels.get(origin) ?? new Map<string, number>()).set(keyOf(entry), entry.label));
    }
    for (const site of this.sites)
      for (const entry of site.entries) this.set(entry, labels.get(this.originOf(site))?.get(keyOf(entry)) ?? NONE);
  }

  /** The events of notices that have some. */
  ownEventsInUse(): Set<Node | OwnEvent | undefined> {
    const used = this.sites.filter(
      ({ transition, signature }) => transition.event.acts.length === 0 && signature !== UNSEEN,
    );
    return new Set(used.map((site) => this.originOf(site)));
  }

  /** Why the notice must be sent whatever the views are, given the others of its event. */
  obligation(entry: Entry): Cause | undefined {
    let cause: Cause | undefined;
    for (const { must, entries } of entry.hearers)
      if (must && cause !== "blind" && entries.every((other) => other === entry || other.label === NONE)) cause = must;
    return cause;
  }

  set(entry: Entry, label: number): void {
    if (entry.label === label) return;
    entry.label = label;
    entry.site.signature = this.withNotices(UNSEEN, entry.site.entries);
    for (const { graph, exit, bare, base, entries } of entry.hearers) {
      const seen = this.withNotices(base, entries);
      if (exit) graph.relabel(exit, seen === base ? bare : seen);
    }
    this.budget.spend(10 * (entry.site.entries.length + entry.hearers.length));
  }

  /** A finding that the checker is sure to have with these notices, `blind` and `race` aside. */
  judge(): Cause | undefined {
    const { graphs, sites } = this;
    for (const graph of graphs) {
      const refusal = graph.judge();
      if (refusal) return refusal;
    }
    for (const { ties } of graphs) {
      this.budget.spend(ties.length);
      for (let at = 0; at < ties.length; at += 2)
        if (sites[ties[at] ?? 0]?.signature !== sites[ties[at + 1] ?? 0]?.signature) return "hidden-choice";
    }
    return undefined;
  }

  /** The chart with these notices. Each recipient's labels count from 1, as the walk meets them. */
  completed(): Protocol {
    const notices = new Map<Site | undefined, Notice[]>();
    for (const { name, entries } of this.recipients.toSorted((a, b) => compareText(a.name, b.name))) {
      const numbers = new Map<number, number>();
      for (const entry of entries) {
        if (entry.label === NONE) continue;
        const label = numbers.get(entry.label) ?? numbers.set(entry.label, numbers.size + 1).size;
        const notice = { to: name, label, because: this.obligation(entry) ?? entry.because };
        if (!notices.get(entry.site)?.push(notice)) notices.set(entry.site, [notice]);
      }
    }
    const copies = copyProtocols(this.analysis.joint.protocols, {
      notices: (transition) => notices.get(this.byTransition.get(transition)) ?? transition.notices,
    });
    return copies.get(this.chart.root) ?? this.chart.root;
  }

  private originOf({ transition }: Site): Node | OwnEvent | undefined {
    return this.chart.origins.get(transition.from);
  }

  private addSites(transitions: readonly Transition[]): void {
    let site: Site | undefined;
    for (const transition of transitions.toSorted((a, b) => compareText(eventKey(a.event), eventKey(b.event)))) {
      if (!site || eventKey(site.transition.event) !== eventKey(transition.event))
        this.sites.push((site = { number: this.sites.length, transition, entries: [], signature: UNSEEN }));
      this.byTransition.set(transition, site);
    }
  }

  private addEntries(protocol: Protocol): void {
    const siteOf = ({ transition }: Step): Site | undefined => transition && this.byTransition.get(transition);
    const numbering = {
      label: (text: string) => this.numberOf(text),
      site: (step: Step) => siteOf(step)?.number,
      rank: (step: Step) => siteOf(step)?.number ?? this.ranks.get(step.to.node) ?? 0,
    };
    const steps = new Map<Site, Step[]>();
    const hearers = new Map<Step, Hearer>();
    const modules = this.analysis.modules.filter((module) => module.protocol === protocol);
    for (const module of modules.sort((a, b) => compareText(a.role.name, b.role.name))) {
      const graph = new RoleGraph(module, numbering, this.budget);
      this.graphs.push(graph);
      for (const step of module.positions.flatMap((position) => position.steps)) {
        const site = siteOf(step);
        if (!site) continue;
        if (!steps.get(site)?.push(step)) steps.set(site, [step]);
        const exit = graph.exits.get(step);
        const bare = exit?.label ?? UNSEEN;
        const base = bare === UNSEEN ? this.numberOf(site.transition.event.sender.text) : bare;
        hearers.set(step, { graph, exit, bare, base, must: this.mustHear.events.get(step), entries: [] });
      }
    }

    const recipients = new Recipients(this.analysis.modules);
    const held = [...steps]
      .sort(([a], [b]) => a.number - b.number)
      .map(([site, all]) => ({ site, all, byName: recipients.of(site.transition, all) }));
    const isRole = (name: string): boolean => protocol.roles.some((role) => role.name === name);
    const names = [...new Set(held.flatMap(({ byName }) => [...byName.keys()]))];
    for (const name of names.sort((a, b) => Number(isRole(b)) - Number(isRole(a)) || compareText(a, b))) {
      const recipient: Recipient = { number: this.recipients.length, name, isRole: isRole(name), entries: [] };
      this.recipients.push(recipient);
      for (const { site, byName } of held) {
        const own = byName.get(name)?.flatMap((step) => hearers.get(step) ?? []);
        if (!own) continue;
        const entry: Entry = { site, recipient, hearers: own, label: NONE, because: undefined };
        for (const { entries } of [site, recipient, ...own]) entries.push(entry);
      }
    }
    // By seat, since the order in which seats were found follows the text.
    const seatOf = ({ from, to }: Step): string => `${from.seat.key}/${to.seat.key}`;
    for (const { all } of held)
      for (const step of all
        .filter((one) => this.mustHear.events.has(one))
        .sort((a, b) => compareText(seatOf(a), seatOf(b))))
        this.obliged.push(...[hearers.get(step) ?? []].flat());
  }

  private withNotices(base: number, entries: readonly Entry[]): number {
    let number = base;
    for (const { recipient, label } of entries)
      if (label !== NONE) number = this.numberOf(pair(this.numberOf(-pair(recipient.number, label)), number));
    return number;
  }

  private numberOf(key: string | number): number {
    return this.labels.get(key) ?? this.labels.set(key, this.labels.size + 1).size;
  }
}

/** One number for two below 2²⁶. */
function pair(a: number, b: number): number {
  return a * 2 ** 26 + b;
}
