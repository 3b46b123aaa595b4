// Turns nested states and `then` into a flat graph of nodes.
import { LimitError } from "../diagnostics/limit-error.js";
import type * as tree from "../syntax/tree.js";
import { lowerCall, lowerEach, type Link } from "./calls.js";
import { unlinked, type Draft } from "./draft.js";
import type { Arrow, ChoiceNode, Event, FinalNode, Node, State, Timer, Transition, Trigger } from "./model.js";
import { eventKey } from "./print.js";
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
  /** The arrow to its first `then` node. */
  onward?: Arrow;
}

export function flatten(draft: Draft): void {
  new Flattener(draft).run();
}

class Flattener {
  private readonly initials: ReadonlyMap<State | undefined, State>;
  private readonly nodes = new Map<State, Node>();
  private readonly written = new Map<State, Written[]>();
  private readonly timers = new Map<State, Timer[]>();
  private readonly chains = new Map<State | undefined, ReadonlySet<State>>();
  private size = 0;

  constructor(private readonly draft: Draft) {
    this.initials = declareStates(draft);
  }

  run(): void {
    const { draft } = this;
    const links: (() => void)[] = [];
    for (const state of draft.states) {
      const { body, name } = state.declaration;
      if (body.kind === "choice") {
        this.readTransitions(state, body.transitions);
        if (childrenOf(state).length > 0) continue;
        const transitions: Transition[] = [];
        const node = draft.add<ChoiceNode>({ kind: "choice", ...draft.place(name.span, state, true), transitions });
        this.nodes.set(state, node);
        links.push(() => this.inherit(node, transitions));
      } else {
        const { node, link } = body.kind === "call" ? lowerCall(body, state, draft) : lowerEach(body, state, draft);
        const follow: Link = (word) => {
          const target = this.resolve(word);
          return target ? this.arrow(state, target) : unlinked;
        };
        this.nodes.set(state, node);
        links.push(() => link(follow));
      }
    }
    for (const written of this.written.values()) this.addSteps(written);
    for (const link of links) link();
    const initial = this.initials.get(undefined);
    if (initial) draft.protocol.entry = this.arrow(undefined, initial);
  }

  private readTransitions(state: State, declarations: readonly tree.Transition[]): void {
    const written: Written[] = [];
    const triggers: (Trigger | undefined)[] = [];
    for (const declaration of declarations) {
      const [event, ...rest] = declaration.events.map((each) => this.draft.event(each));
      const target = this.resolve(declaration.target);
      if (!event) continue;
      const trigger = lowerTrigger(declaration.trigger, state, event);
      triggers.push(trigger);
      if (!target) continue;
      const holders = this.around("kind" in target ? undefined : target);
      const staysIn = holders.size === 0 ? [] : around(state).filter((outer) => holders.has(outer));
      written.push({ declaration, trigger, event, rest, target, staysIn });
    }
    this.written.set(state, written);
    this.timers.set(state, timersOf(triggers));
    reportRivalTimers(timersOf(triggers), this.draft.scope.report);
  }

  /** Makes the `then` nodes of one state's transitions. Those that differ only in their trigger share them. */
  private addSteps(transitions: readonly Written[]): void {
    const shared = new Map<string, Arrow>();
    for (const written of transitions) {
      const { declaration, event, rest, target, staysIn } = written;
      if (rest.length === 0) continue;
      const key = [target.name, eventKey(event), ...rest.map(eventKey)].join("\n");
      written.onward = shared.get(key);
      if (written.onward) continue;
      const steps = rest.map((next) => {
        const place = this.draft.place(next.span, staysIn[0], false);
        return { next, from: this.draft.add<ChoiceNode>({ kind: "choice", ...place, transitions: [] }) };
      });
      let arrow = this.arrow(staysIn[0], target);
      for (const { next, from } of steps.reverse()) {
        const { to, starts } = arrow;
        from.transitions = [{ to, starts, from, declaration, trigger: undefined, event: next, staysIn, notices }];
        arrow = { to: from, starts: [] };
      }
      written.onward = arrow;
      shared.set(key, arrow);
    }
  }

  private inherit(from: ChoiceNode, transitions: Transition[]): void {
    const overridden = new Set<string>();
    for (let state = from.state; state; state = state.parent) {
      const written = this.written.get(state) ?? [];
      this.count(written.length, from);
      for (const { declaration, trigger, event, target, staysIn, onward } of written) {
        if (overridden.size > 0 && overridden.has(eventKey(event))) continue;
        const { to, starts } = onward ?? this.arrow(from.state, target);
        transitions.push({ to, starts, from, declaration, trigger, event, staysIn, notices });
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

  private arrow(source: State | undefined, target: State | FinalNode): Arrow {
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
    return to ? { to, starts } : unlinked;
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
