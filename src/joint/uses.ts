// Checks every use of a role or a bound name: that it is bound, one agent where need be, and welcome in a dialogue.
import type * as tree from "../syntax/tree.js";
import { Bindings, type Kind } from "./bindings.js";
import type { Draft, Writable } from "./draft.js";
import { bindersOf, holdsInterrupts } from "./graph.js";
import type { AgentSet, CallNode, EachNode, Event, Node, ParallelNode, Region, State } from "./model.js";
import { printList } from "./print.js";
import type { Report } from "./report.js";
import { printSet, sourcesOf, termsOf, wordsOf } from "./sets.js";

/** Where a name is read. */
interface Site {
  readonly node: Node | undefined;
  /** The names bound since the node was entered, or since its dialogue began. */
  readonly local: ReadonlyMap<string, Kind>;
}

const nothing: Site["local"] = new Map();

export function checkUses(draft: Draft): void {
  new Uses(draft).run();
}

class Uses {
  private readonly bindings: Bindings;
  private readonly report: Report;
  /** The names that have been reported as unknown or unbound. */
  private readonly missing = new Set<string>();
  /** The names under which each event, trigger and state was last checked. */
  private readonly checked = new Map<object, Node["names"]>();

  constructor(private readonly draft: Draft) {
    this.bindings = new Bindings(draft);
    this.report = draft.scope.report;
  }

  run(): void {
    const { nodes, events, states } = this.draft;
    for (const node of nodes) {
      const site = { node, local: nothing };
      if (!node.owner) this.among(node.state, site);
      if (holdsInterrupts(node)) this.keeper(node.region, site);
      if (node.kind === "call") this.call(node, site);
      else if (node.kind === "each") this.each(node, site);
      else if (node.kind === "parallel") this.parallel(node, site);
      else if (node.kind === "choice" && !node.owner) {
        for (const { event, trigger } of node.transitions) {
          if (!this.isNew(event, node)) continue;
          if (trigger?.kind === "when") this.tests(trigger.tests, site);
          if (trigger?.kind === "failed") this.set(trigger.agents, site);
          this.event(event, site);
        }
      }
    }
    // What no node offers must still be spelt right.
    const nowhere = { node: undefined, local: nothing };
    for (const event of events) if (!this.checked.has(event)) this.event(event, nowhere);
    for (const { body } of states.map((state) => state.declaration)) {
      if (body.kind !== "choice") continue;
      for (const { trigger } of body.transitions) if (trigger?.kind === "when") this.tests(trigger.tests, nowhere);
    }
  }

  private isNew(part: object, node: Node): boolean {
    if (this.checked.get(part) === node.names) return false;
    this.checked.set(part, node.names);
    return true;
  }

  private among(innermost: State | undefined, site: Site & { node: Node }): void {
    for (let state = innermost; state && this.isNew(state, site.node); state = state.parent) {
      if (state.among) this.set(state.among, site);
    }
  }

  private keeper({ keeper, state: { declaration } }: Region, site: Site): void {
    // With no `with`, the name is read as the sender of an interrupt.
    if (!declaration.keeper || this.read(keeper, site) !== "group") return;
    this.group(keeper, "a keeper is one agent", `Pick one first, with \`picks one … in ${keeper.text}\`.`);
  }

  private tests(tests: readonly tree.Test[], site: Site): void {
    for (const { left, right } of tests) for (const { of } of [left, right]) if (of) this.set(of, site);
  }

  /** Returns the local names after the event. */
  private event(event: Event, { node, local: before }: Site): Site["local"] {
    const local = new Map(before);
    const site = { node, local };
    const { sender, anyOf } = event;
    let self: string | undefined = sender.text;
    if (anyOf) {
      this.set(anyOf, site);
      local.set(sender.text, "one");
    } else if (this.read(sender, site) === "group") {
      const help = `Write \`any member in ${sender.text}\` to let one member send, or use \`each\` to hear from them all.`;
      const { span } = sender;
      const text = `any member in ${sender.text}`;
      const fix = this.bindings.anywhere.has("member") ? undefined : { title: `Change to \`${text}\``, span, text };
      this.group(sender, "an event has one sender", help, fix && { fix });
    }
    for (const act of event.acts) {
      if (act.kind === "pick") {
        if (act.pick.from) this.set(act.pick.from, site);
        local.set(act.pick.name.text, act.pick.size === undefined ? "one" : "group");
        if (act.pick.name.text === self && !this.bindings.roles.has(self)) self = undefined;
      } else if (act.kind === "send") {
        this.set(act.to, site);
        if (local.has(sender.text) && this.bindings.roles.has(sender.text)) continue;
        if (!sourcesOf(act.to).every((word) => word.text === self)) continue;
        this.report.invalid(
          act.to.span,
          `\`${sender.text}\` sends \`${act.message.name}\` to nobody but itself.`,
          `A sender is never its own recipient. Name another, or write \`decides ${act.message.name}\` for a step that sends nothing.`,
        );
      }
    }
    return local;
  }

  private call({ invoke, callee }: CallNode, site: Site): void {
    invoke.arguments.forEach((argument, index) => {
      const errors = this.report.errors;
      this.set(argument, site);
      const role = callee.roles.length === invoke.arguments.length ? callee.roles[index] : undefined;
      if (!role || role.size !== undefined || this.report.errors > errors) return;
      const [term, other] = termsOf(argument);
      if (!other && term?.kind === "name" && this.read(term.name, site) !== "group") return;
      this.report.invalid(
        argument.span,
        `The role \`${role.name}\` of \`${callee.name}\` is one agent, but \`${printSet(argument)}\` can be a group.`,
        `Pick an agent first, with \`picks one … in ${printSet(argument)}\`, or make the role a group: \`${role.name}[1..]\`.`,
        { related: [{ span: role.declaration.name.span, message: "the role is declared here" }] },
      );
    });
  }

  private each(each: EachNode, site: Site): void {
    const { hub, member, dialogue } = each.declaration;
    this.set(each.group, site);
    if (this.read(hub, site) === "group") {
      this.group(hub, "the hub of an `each` is one agent", `Pick one first, with \`picks one … in ${hub.text}\`.`);
    }
    if (member.text === hub.text) {
      this.report.invalid(member.span, `\`${hub.text}\` names both the members and the hub.`, "Rename the members.");
    }
    if (dialogue.kind === "call") return;
    let node = each.dialogue.to;
    for (let local = nothing; node.kind === "choice";) {
      const inside = { node, local };
      for (const { event } of node.transitions) {
        this.isNew(event, node);
        local = this.event(event, inside);
        for (const { word } of bindersOf(event)) {
          if (word.text !== hub.text && word.text !== member.text) continue;
          const message = `\`${word.text}\` is a party to this dialogue, so the dialogue cannot bind it again.`;
          this.report.invalid(word.span, message, "Choose another name.");
        }
      }
      const next: Node | undefined = node.transitions[0]?.to;
      if (!next) break;
      node = next;
    }
  }

  private parallel(node: Writable<ParallelNode>, site: Site): void {
    const { invokes, span } = node.declaration;
    const errors = this.report.errors;
    for (const invoke of invokes) for (const argument of invoke.arguments) this.set(argument, site);
    const [first, ...others] = invokes.map(
      ({ arguments: sets }) => new Set(sets.flatMap(sourcesOf).map((w) => w.text)),
    );
    const shared = [...(first ?? [])].filter((name) => others.every((names) => names.has(name)));
    const hub = shared.find((name) => node.names.get(name) === "one");
    if (hub !== undefined) node.hub = hub;
    else if (others.length > 0 && this.report.errors === errors && shared.every((name) => node.names.has(name))) {
      this.report.invalid(
        span,
        shared.length > 0
          ? `Parallel calls must share one agent, but these share only the group ${printList(shared)}.`
          : "Parallel calls must share one agent, but no name is an argument of all of these.",
        "Pass the same agent to every call: it is the hub, which waits for them all. Or make the calls one after another.",
      );
    }
  }

  private set(set: AgentSet, site: Site): void {
    for (const word of wordsOf(set)) this.read(word, site);
  }

  /** What the name stands for. Undefined means that an error has been reported. */
  private read(word: tree.Word, { node, local }: Site): Kind | undefined {
    const name = word.text;
    this.draft.mentioned.add(name);
    if (local.has(name)) return local.get(name);
    const kind = (node?.names ?? this.bindings.anywhere).get(name);
    const each = node?.owner?.kind === "each" ? node.owner : undefined;
    if (!kind) this.unbound(word, node);
    else if (each && name === each.member) return "one";
    else if (each && name !== each.hub) {
      // A misspelt hub is the one cause of every stranger in its dialogue.
      if (each.names.get(each.hub) !== "one" || each.hub === each.member) return undefined;
      this.report.invalid(
        word.span,
        `This dialogue is between \`${each.member}\` and \`${each.hub}\`, so \`${name}\` can have no part in it.`,
        name === printSet(each.group)
          ? `Write \`${each.member}\` for the member whose dialogue this is.`
          : `Involve \`${name}\` before or after the \`each\`.`,
        { related: [{ span: each.declaration.hub.span, message: "the hub of the dialogue" }] },
      );
      return undefined;
    } else if (each && kind === "group") return undefined;
    return kind;
  }

  private group(word: tree.Word, rule: string, help: string, more?: Parameters<Report["invalid"]>[3]): void {
    const role = this.draft.declaration.roles.find(({ name }) => name.text === word.text);
    const origin = role?.name ?? this.bindings.binders.get(word.text)?.find((binder) => binder.group)?.word;
    const related = origin ? [{ span: origin.span, message: `\`${word.text}\` is made a group here` }] : [];
    this.report.invalid(word.span, `\`${word.text}\` is a group, but ${rule}.`, help, { related, ...more });
  }

  private unbound(word: tree.Word, node: Node | undefined): void {
    const name = word.text;
    const binders = this.bindings.binders.get(name);
    if (!binders || !node) {
      return this.report.unknown(
        word,
        `\`${this.draft.protocol.name}\` has no role or bound name \`${name}\`.`,
        () => this.bindings.anywhere.keys(),
        "Add it to the protocol's roles, or bind it first with `any`, `one`, `some` or `into`.",
      );
    }
    if (this.missing.has(name)) return;
    this.missing.add(name);
    const title = `A path that leaves \`${name}\` unbound`;
    const inDialogue = this.draft.nodes.some((each) => each.kind === "each" && each.member === name);
    const isLate = this.draft.protocol.roles.some((role) => role.late && role.name === name);
    const unbound = isLate
      ? `Name it first, as in \`… to new ${name}\` or \`picks new ${name}\`, or lead the path to a state that does not use it.`
      : `Bind \`${name}\` on this path too, or lead the path to a state that does not use it.`;
    const path = this.report.detailed ? this.bindings.pathWithout(name, node) : undefined;
    const related = binders
      .slice(0, 3)
      .map((binder) => ({ span: binder.word.span, message: `\`${name}\` is bound here` }));
    const found = {
      code: "unknown-name",
      span: word.span,
      related,
      runs: path ? [{ title, steps: path.steps }] : [],
    } as const;
    const lost = (region: string): string =>
      `\`${name}\` is bound inside \`${region}\`, so it stands for nobody once an interrupt of \`${region}\` begins.`;
    const keep = (region: string): string =>
      `Bind it before \`${region}\` or in the event that enters it, and not again inside; or move the interrupt to a state that is entered once it is bound.`;
    const region = path?.lostIn?.state.name;
    if (region !== undefined && !inDialogue) {
      return this.report.add({
        ...found,
        message: lost(region),
        help: `The interrupt can come before \`${name}\` is bound. ${keep(region)}`,
      });
    }
    // A name is reported once, so a longer path through an interrupt would come to light only after this one is mended.
    const other = path && this.bindings.pathWithout(name, node, true).lostIn?.state.name;
    this.report.add({
      ...found,
      message: isLate
        ? `The late role \`${name}\` is not named on every path that leads here.`
        : `\`${name}\` is not bound on every path that leads here.`,
      help: inDialogue
        ? `\`${name}\` names a member only inside its dialogue. Collect members with \`into\` to use them afterwards.`
        : other === undefined
          ? unbound
          : `${unbound} An interrupt leads here too. ${lost(other)} ${keep(other)}`,
    });
  }
}
