// Turns nested states and `then` into a flat graph of nodes.
import { LimitError } from "../diagnostics/limit-error.js";
import type * as tree from "../syntax/tree.js";
import { lowerCall, lowerEach, type Link } from "./calls.js";
import { unlinked, type Draft } from "./draft.js";
import { declareRegions } from "./keepers.js";
import type { Arrow, ChoiceNode, Event, FinalNode, Node, Region, State, Timer, Transition, Trigger } from "./model.js";
import { eventKey } from "./print.js";
import { numberRegions } from "./region-numbers.js";
import { around, childrenOf, declareStates } from "./states.js";
import { lowerTrigger, reportRivalTimers, timersOf } from "./triggers.js";

/** Of one protocol, counting an inherited transition once for each state that inherits it. */
const maxTransitions = 500_000;

const notices: Transition["notices"] = [];

/** A transition as written, before it is copied into the plain states that it applies in. */
interface Written {
  readonly declaration: tree.Transition;
  readonly trigger: Trigger | undefined;
  readonly event: Event;
  readonly rest: readonly Event[];
  readonly target: State | FinalNode;
  readonly staysIn: readonly State[];
  /** The innermost state whose timers run on while it is taken, if it is an interrupt or a chain. */
  readonly source: State | undefined;
  /** The arrow to its first `then` node, by the region that the node is in. Chains that are alike share it. */
  onward?: Map<Region | undefined, Arrow>;
}

export function flatten(draft: Draft): void {
  new Flattener(draft).run();
}

class Flattener {
  private readonly initials: ReadonlyMap<State | undefined, State>;
  private readonly nodes = new Map<State, Node>();
  private readonly written = new Map<State, Written[]>();
  private readonly interrupts = new Map<Region, Written[]>();
  private readonly timers = new Map<State, Timer[]>();
  private readonly chains = new Map<State | undefined, ReadonlySet<State>>();
  private size = 0;

  constructor(private readonly draft: Draft) {
    this.initials = declareStates(draft);
    draft.regions = declareRegions(draft.states, draft.scope.report);
  }

  run(): void {
    const { draft } = this;
    const links: (() => void)[] = [];
    for (const state of draft.states) {
      const { body, name } = state.declaration;
      if (body.kind === "choice") {
        this.readTransitions(state, body);
        if (childrenOf(state).length > 0) continue;
        const transitions: Transition[] = [];
        const node = draft.add<ChoiceNode>({ kind: "choice", ...draft.place(name.span, state, true), transitions });
        this.nodes.set(state, node);
        links.push(() => this.inherit(node, transitions));
      } else {
        const { node, link } = body.kind === "call" ? lowerCall(body, state, draft) : lowerEach(body, state, draft);
        const follow: Link = (word) => {
          const target = this.resolve(word);
          return target ? this.arrow(state, target, node.region) : unlinked;
        };
        this.nodes.set(state, node);
        links.push(() => link(follow));
      }
    }
    for (const [state, written] of this.written) this.addSteps(written, draft.regions.get(state));
    for (const [region, written] of this.interrupts) this.addInterrupts(region, written);
    for (const link of links) link();
    const initial = this.initials.get(undefined);
    if (initial) draft.protocol.entry = this.arrow(undefined, initial, undefined);
    if (draft.whole && draft.interrupts.size > 0) numberRegions(draft.protocol);
  }

  private readTransitions(state: State, { transitions, interrupts }: tree.Choice): void {
    const triggers: (Trigger | undefined)[] = [];
    const read = (declaration: tree.Transition, left?: State): Written[] => {
      const [event, ...rest] = declaration.events.map((each) => this.draft.event(each));
      const target = this.resolve(declaration.target);
      if (!event) return [];
      const trigger = lowerTrigger(declaration.trigger, state, event);
      triggers.push(trigger);
      if (!target) return [];
      const holders = this.around("kind" in target ? undefined : target);
      const staysIn = holders.size === 0 ? [] : around(state).filter((outer) => holders.has(outer));
      return [{ declaration, trigger, event, rest, target, staysIn, source: staysIn.find((outer) => outer !== left) }];
    };
    this.written.set(
      state,
      transitions.flatMap((declaration) => read(declaration)),
    );
    // The timer of an interrupt starts with its region, and so on no arrow.
    this.timers.set(state, timersOf(triggers));
    const region = this.draft.regions.get(state);
    if (region?.state === state)
      this.interrupts.set(
        region,
        interrupts.flatMap((declaration) => read(declaration, state)),
      );
    reportRivalTimers(
      timersOf(triggers).sort((a, b) => a.span.start - b.span.start),
      this.draft.scope.report,
    );
  }

  /** Makes the `then` nodes of one state's transitions. Those that differ only in their trigger share them. */
  private addSteps(transitions: readonly Written[], region: Region | undefined): void {
    const shared = new Map<string, Written["onward"]>();
    for (const written of transitions) {
      const { event, rest, target } = written;
      if (rest.length === 0) continue;
      const key = [target.name, eventKey(event), ...rest.map(eventKey)].join("\n");
      shared.set(key, (written.onward = shared.get(key) ?? new Map<Region | undefined, Arrow>()));
      this.steps(written, region);
    }
  }

  /** The arrow to a chain's first `then` node. A chain leaves a region with its last event, so each has its own nodes. */
  private steps(written: Written, region: Region | undefined): Arrow | undefined {
    const { declaration, rest, target, staysIn, source, onward } = written;
    if (!onward || onward.has(region)) return onward?.get(region);
    const steps = rest.map((next) => {
      const place = this.draft.place(next.span, staysIn[0], false);
      return { next, from: this.draft.add<ChoiceNode>({ kind: "choice", ...place, region, transitions: [] }) };
    });
    let arrow = this.arrow(source, target, region);
    for (const { next, from } of steps.reverse()) {
      const { to, starts, renews } = arrow;
      from.transitions = [{ to, starts, renews, from, declaration, trigger: undefined, event: next, staysIn, notices }];
      arrow = { to: from, starts: [] };
    }
    onward.set(region, arrow);
    return arrow;
  }

  private addInterrupts(region: Region, written: readonly Written[]): void {
    const { draft } = this;
    const place = draft.place(region.state.declaration.name.span, region.state, false);
    const from = draft.add<ChoiceNode>({ kind: "choice", ...place, transitions: [], interrupts: true });
    draft.interrupts.set(region, from);
    this.addSteps(written, region.parent);
    from.transitions = written.map((one): Transition => {
      const { declaration, trigger, event, target, staysIn, source } = one;
      const { to, starts, renews } = this.steps(one, region.parent) ?? this.arrow(source, target, region);
      const comesBack = !one.onward && staysIn.includes(region.state);
      return {
        to,
        starts,
        renews: renews ?? (comesBack ? region : undefined),
        from,
        declaration,
        trigger,
        event,
        staysIn,
        notices,
      };
    });
  }

  private inherit(from: ChoiceNode, transitions: Transition[]): void {
    const overridden = new Set<string>();
    for (let state = from.state; state; state = state.parent) {
      const written = this.written.get(state) ?? [];
      this.count(written.length, from);
      for (const one of written) {
        const { declaration, trigger, event, target, staysIn } = one;
        if (overridden.size > 0 && overridden.has(eventKey(event))) continue;
        if (one.onward?.has(from.region) === false) this.count(one.rest.length, from);
        const { to, starts, renews } = this.steps(one, from.region) ?? this.arrow(from.state, target, from.region);
        transitions.push({ to, starts, renews, from, declaration, trigger, event, staysIn, notices });
      }
      if (state.parent) for (const { event } of written) overridden.add(eventKey(event));
    }
  }

  private count(transitions: number, node: Node): void {
    this.size += transitions;
    if (this.size <= maxTransitions) return;
    throw new LimitError(
      node.span,
      `\`${node.protocol.name}\` has more than ${maxTransitions} transitions, counting those that states inherit.`,
      "Write each transition in the smallest state that needs it, or move part of the protocol into a subprotocol.",
    );
  }

  /** `from` is the innermost region that the run is in as it takes the arrow. */
  private arrow(source: State | undefined, target: State | FinalNode, from: Region | undefined): Arrow {
    if ("kind" in target) return { to: target, starts: [] };
    let leaf = target;
    for (let child = this.initials.get(leaf); child; child = this.initials.get(leaf)) leaf = child;
    const starts: Timer[] = [];
    let aboveTarget = false;
    for (let state: State | undefined = leaf; state; state = state.parent) {
      if (aboveTarget && this.around(source).has(state)) break;
      for (const timer of this.timers.get(state) ?? []) starts.push(timer);
      if (state === target) aboveTarget = true;
    }
    const to = this.nodes.get(leaf);
    let renews: Region | undefined;
    for (let region = from; region && this.around(region.state).has(target); region = region.parent)
      if (this.around(leaf).has(region.state)) renews = region;
    return to ? { to, starts, renews } : unlinked;
  }

  private around(state: State | undefined): ReadonlySet<State> {
    const states = this.chains.get(state) ?? new Set(around(state));
    this.chains.set(state, states);
    return states;
  }

  private resolve(word: tree.Word): State | FinalNode | undefined {
    const { targets, scope, protocol } = this.draft;
    const target = targets.get(word.text);
    if (target) return target;
    this.draft.whole = false;
    scope.report.unknown(
      word,
      `\`${protocol.name}\` has no state or final \`${word.text}\`.`,
      () => targets.keys(),
      scope.protocols.find(word.text)
        ? `\`${word.text}\` is a protocol. Go to a state that calls it: \`state … { call ${word.text}(…) }\`.`
        : `Declare it with \`state ${word.text} { … }\` or \`final ${word.text}\`.`,
    );
    return undefined;
  }
}
