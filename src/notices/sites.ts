// Every notice that a chart could have, and the steps of the agents that each would reach.
import { barredFromNoticesIn } from "../checks/region-borders.js";
import type { Protocol, Transition } from "../joint/model.js";
import type { Reason } from "../joint/notices.js";
import { eventKey } from "../joint/print.js";
import { hasRegions } from "../joint/regions.js";
import { isFixedRole } from "../joint/roles.js";
import { isMarkAlone, type Module, type Step } from "../projection/position.js";
import { components } from "../reachability/components.js";
import type { SearchBudget } from "./budget.js";
import { compareText } from "./order.js";
import { Points, UNSEEN, type Exit, type Numbering } from "./points.js";
import { Recipients } from "./recipients.js";
import { RoleGraph } from "./role-graph.js";
import type { Survey } from "./survey.js";

/** In place of a label: the notice is not sent. */
export const NONE = 0;
/** The label of the notices that only say that an event has happened. */
export const FIRST = 1;

/** One event out of one node. Transitions that differ only in their trigger share it, and so their notices. */
export interface Site {
  readonly number: number;
  readonly transition: Transition;
  readonly entries: Entry[];
  /** The same number for the same notices, once it has been asked for. */
  signature: number | undefined;
}

/** A role or a bound name of one protocol. */
export interface Recipient {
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
  because: Reason | undefined;
}

/** An agent in one seat, at one event. */
export interface Hearer {
  readonly step: Step;
  readonly graph: RoleGraph;
  readonly exit: Exit | undefined;
  /** What it sees of the event with no notice, and what its notices are added to. */
  readonly bare: number;
  readonly base: number;
  readonly must: Reason | undefined;
  /** The notices that would reach it. That to its role comes first. */
  readonly entries: Entry[];
}

export class Sites implements Numbering {
  /** As the walk meets them, and at one node by their text. */
  readonly all: Site[] = [];
  /** Protocols as the walk meets them; in each, roles by name and then bound names. */
  readonly recipients: Recipient[] = [];
  /** Callees before their callers. */
  readonly graphs = new Map<Module, RoleGraph>();
  /** Those that must hear an event which they are not in. */
  readonly obliged: Hearer[] = [];
  readonly byTransition = new Map<Transition, Site>();
  /** The labels that agents see with no notice, from 1. */
  readonly labels = new Map<string, number>();
  private readonly points = new Points(this);

  constructor(
    private readonly survey: Survey,
    budget: SearchBudget,
  ) {
    const { analysis } = survey;
    const protocols = new Set<Protocol>();
    for (const node of survey.ranks.keys()) {
      protocols.add(node.protocol);
      if (node.kind === "choice") this.addSites(node.transitions);
    }
    this.addGraphs(budget);
    const recipients = new Recipients(
      analysis.modules,
      hasRegions(protocols) ? barredFromNoticesIn(analysis) : new Map(),
    );
    for (const protocol of protocols) this.addEntries(protocol, this.hearersIn(protocol), recipients);
  }

  label(text: string): number {
    return this.labels.get(text) ?? this.labels.set(text, this.labels.size + 1).size;
  }

  site({ transition }: Step): number | undefined {
    return transition && this.byTransition.get(transition)?.number;
  }

  rank(step: Step): number {
    return this.site(step) ?? this.survey.ranks.get((step.via ?? step.to).node) ?? 0;
  }

  private addSites(transitions: readonly Transition[]): void {
    let site: Site | undefined;
    for (const transition of transitions.toSorted((a, b) => compareText(eventKey(a.event), eventKey(b.event)))) {
      if (!site || eventKey(site.transition.event) !== eventKey(transition.event))
        this.all.push((site = { number: this.all.length, transition, entries: [], signature: undefined }));
      this.byTransition.set(transition, site);
    }
  }

  private addGraphs(budget: SearchBudget): void {
    const { analysis, ranks } = this.survey;
    const rank = ({ protocol }: Module): number => ranks.get(protocol.entry.to) ?? 0;
    const modules = analysis.modules.toSorted((a, b) => rank(a) - rank(b) || compareText(a.role.name, b.role.name));
    const roles = new Map(modules.map((module) => [module, this.points.of(module)]));
    const calleesOf = (module: Module): Module[] => [
      ...new Set(roles.get(module)?.points.flatMap(({ position }) => position.callee ?? [])),
    ];
    for (const module of components(modules, calleesOf).flatMap(({ members }) => members)) {
      const [role, callees] = [roles.get(module), calleesOf(module).flatMap((callee) => this.graphs.get(callee) ?? [])];
      if (role) this.graphs.set(module, new RoleGraph(role, callees, budget));
    }
  }

  private hearersIn(protocol: Protocol): Map<Site, Hearer[]> {
    const { mustHear } = this.survey;
    const bySite = new Map(
      this.all
        .filter(({ transition }) => transition.from.protocol === protocol)
        .map((site) => [site, new Array<Hearer>()]),
    );
    for (const [module, graph] of this.graphs) {
      if (module.protocol !== protocol) continue;
      for (const { steps } of module.positions)
        for (const step of steps) {
          const site = step.transition && this.byTransition.get(step.transition);
          if (!site) continue;
          const exit = this.points.exits.get(step);
          const bare = exit?.label ?? UNSEEN;
          const isAbsent = bare === UNSEEN || isMarkAlone(step);
          const base = isAbsent ? this.label(site.transition.event.sender.text + (step.mark ?? "")) : bare;
          bySite.get(site)?.push({ step, graph, exit, bare, base, must: mustHear.events.get(step), entries: [] });
        }
    }
    return bySite;
  }

  private addEntries(protocol: Protocol, bySite: ReadonlyMap<Site, readonly Hearer[]>, recipients: Recipients): void {
    const byName = new Map<string, { site: Site; hearers: Hearer[] }[]>();
    // Seats are found in the order of the text.
    const seatOf = ({ step }: Hearer): string => `${step.from.seat.key}/${step.to.seat.key}`;
    for (const [site, all] of bySite) {
      for (const [name, hearers] of recipients.of(site.transition, all))
        if (!byName.get(name)?.push({ site, hearers })) byName.set(name, [{ site, hearers }]);
      for (const hearer of all.filter(({ must }) => must).sort((a, b) => compareText(seatOf(a), seatOf(b))))
        this.obliged.push(hearer);
    }
    const isRole = (name: string): boolean => isFixedRole(protocol, name);
    for (const [name, places] of [...byName].sort(
      ([a], [b]) => Number(isRole(b)) - Number(isRole(a)) || compareText(a, b),
    )) {
      const recipient: Recipient = { name, isRole: isRole(name), entries: [] };
      this.recipients.push(recipient);
      for (const { site, hearers } of places) {
        const entry: Entry = { site, recipient, hearers, label: NONE, because: undefined };
        site.entries.push(entry);
        recipient.entries.push(entry);
        for (const { entries } of hearers) entries.push(entry);
      }
    }
  }
}
