// Edits that break a protocol, or may. One that touches only what is never sent does not.
import type * as tree from "../../../src/syntax/tree.js";
import { NEW_TYPES } from "./harmless.js";
import { after, atOne, before, textOf, type Edit, type Parts } from "./parts.js";
import { regionEdits } from "./regions.js";

const renaming = (words: (parts: Parts) => readonly tree.Word[], stem: string): Edit =>
  atOne(words, ({ text }, parts) => parts.renamed(new Map([[text, parts.fresh(stem)]])));

const fields = (parts: Parts) => parts.fields();
const transitions = (parts: Parts) => parts.transitions();
const chains = (parts: Parts) => parts.transitions().filter(({ events }) => events.length > 1);
const protocolOf = ({ file }: Parts, { span }: tree.Located) =>
  file.protocols.find((one) => one.span.start <= span.start && span.end <= one.span.end)!;
const choices = (parts: Parts) =>
  parts.states().flatMap((state) => (state.body.kind === "choice" ? { state, ...state.body } : []));
const unions = (parts: Parts) =>
  parts.all<Extract<tree.AgentSet, { kind: "union" }>>(["of"]).filter(({ kind }) => kind === "union");

export const riskyEdits: Record<string, Edit> = {
  ...regionEdits,
  "another caller added": atOne(
    ({ file }) => file.protocols.slice(1),
    ({ name, roles }, parts, dice) => {
      const [word, last] = [parts.fresh("tell"), dice.one(roles).name.text];
      const declared = roles.map((role) => `${role.name.text}${role.size === undefined ? "" : `[${role.size}..]`}`);
      const sender = roles.find((role) => role.name.text === last)!.size === undefined ? last : `any one1 in ${last}`;
      const call = `call ${name.text}(${roles.map((role) => role.name.text).join(", ")}) { _ -> Next }`;
      return `${parts.text}
        protocol ${parts.fresh("Neighbour")}(${declared.join(", ")}, Outsider) {
          message ${word}
          initial state Start { ${call} }
          state Next { ${sender} ${word} to Outsider -> Told }
          final Told
        }`;
    },
  ),
  "a message renamed": renaming((parts) => parts.messages().map(({ name }) => name), "said"),
  "a role renamed": renaming((parts) => parts.roles().map(({ name }) => name), "Party"),
  "a final renamed": renaming(
    ({ file }) => file.protocols.flatMap(({ finals }) => finals.map(({ name }) => name)),
    "End",
  ),
  "a subprotocol renamed": renaming(({ file }) => file.protocols.slice(1).map(({ name }) => name), "Part"),
  "a bound name renamed": renaming((parts) => parts.kind<tree.Pick, "pick">("pick").map(({ name }) => name), "chosen"),
  "a field renamed": atOne(fields, ({ name }, parts) => parts.replaced([name.span, parts.fresh("field")])),
  "a required field added": atOne(
    (parts) => parts.holders(),
    (holder, parts, dice) => parts.withField(holder, `${parts.fresh("extra")}: ${dice.one(NEW_TYPES)}`, dice),
  ),
  "a field made optional or required": atOne(fields, (field, parts) =>
    parts.replaced([field.span, `${field.name.text}${field.optional ? "" : "?"}: ${textOf(field.type)}`]),
  ),
  "a field's type replaced": atOne(fields, ({ type }, parts, dice) =>
    parts.replaced([type.span, dice.one([...NEW_TYPES, ...parts.types().map(({ name }) => name.text)])]),
  ),
  "a bound changed": atOne(
    (parts) => parts.all<Extract<tree.Type, { kind: "int" }>>(["min"]).filter(({ kind }) => kind === "int"),
    ({ span }, parts) => parts.replaced([span, "int(-7..7)"]),
  ),
  "options changed": atOne(
    (parts) => parts.kind<tree.Type, "enum">("enum"),
    ({ span, values }, parts, dice) =>
      parts.replaced([span, [...values.toReversed().map(textOf), ...dice.some(['"more"'], 0.5)].join(" | ")]),
  ),
  "members of a union reordered": atOne(
    (parts) => parts.all<tree.Located & { members: tree.Type[] }>(["members"]),
    ({ span, members }, parts) =>
      parts.replaced([
        span,
        members
          .toReversed()
          .map((one) => `(${textOf(one)})`)
          .join(" | "),
      ]),
  ),
  "a type given a name": atOne(fields, ({ type }, parts) => {
    const name = parts.fresh("Named");
    return `${parts.replaced([type.span, name])}\ntype ${name} = ${textOf(type)}`;
  }),
  "a type written out": atOne(fields, ({ type }, parts) => {
    const declared = parts.types().find(({ name }) => name.text === textOf(type));
    return declared && parts.replaced([type.span, textOf(declared.type)]);
  }),
  "streaming changed": atOne(
    (parts) => parts.messages(),
    ({ span, name, stream }, parts) =>
      parts.replaced([{ start: span.start, end: name.span.start }, stream ? "message " : "stream message "]),
  ),
  "a transition removed": atOne(transitions, ({ span }, parts) => parts.replaced([span, ""])),
  "a transition added": atOne(transitions, (transition, parts) => {
    const name = parts.fresh("said");
    const copy = textOf(transition)
      .replace(/^(after|when|otherwise)[^:]*:/, "")
      .replace(/\w+(?= to )/, name);
    return `${parts.replaced([after(transition), `\n${copy}`])}\nmessage ${name}`;
  }),
  "a target changed": atOne(
    (parts) => parts.all<tree.Transition>(["target"]),
    (holder, parts, dice) => {
      const protocol = protocolOf(parts, holder);
      return parts.replaced([holder.target.span, dice.one([...parts.states(protocol), ...protocol.finals]).name.text]);
    },
  ),
  "a step added": atOne(transitions, ({ events }, parts, dice) => {
    const event = dice.one(events);
    return parts.replaced([after(event), ` then ${event.sender.text} decides ${parts.fresh("pause")}`]);
  }),
  "a step removed": atOne(chains, ({ events: [first, second] }, parts) =>
    parts.replaced([{ start: first!.span.end, end: second!.span.end }, ""]),
  ),
  "a step given a name": atOne(chains, (transition, parts) => {
    const [name, [first, ...rest]] = [parts.fresh("Step"), transition.events];
    const state = `state ${name} { ${rest.map(textOf).join(" then ")} -> ${transition.target.text} }\n`;
    const place = before(protocolOf(parts, transition).states[0]!);
    return parts.replaced([{ start: first!.span.end, end: transition.span.end }, ` -> ${name}`], [place, state]);
  }),
  "a recipient added": atOne(
    (parts) => parts.kind<tree.Act, "send">("send").filter(({ to }) => to.kind !== "pick"),
    (send, parts, dice) =>
      parts.replaced([send.to.span, `{${textOf(send.to)}, ${dice.one(protocolOf(parts, send).roles).name.text}}`]),
  ),
  "a set reordered": atOne(
    (parts) => unions(parts).filter(({ of }) => of.length > 1),
    ({ span, of }, parts) => parts.replaced([span, `{${of.toReversed().map(textOf).join(", ")}}`]),
  ),
  "acts reordered": atOne(
    (parts) => parts.events().filter(({ acts }) => acts.length > 1),
    ({ acts: [first, second] }, parts) =>
      parts.replaced([first!.span, textOf(second!)], [second!.span, textOf(first!)]),
  ),
  "a trigger removed": atOne(
    (parts) => parts.ordinary().filter(({ trigger }) => trigger),
    ({ span, events }, parts) => parts.replaced([{ start: span.start, end: events[0]!.span.start }, ""]),
  ),
  "a timer added": atOne(
    (parts) => parts.ordinary().filter(({ trigger }) => !trigger),
    (transition, parts) => parts.replaced([before(transition), "after 5s: "]),
  ),
  "a guard changed": atOne(
    (parts) => parts.all<tree.Amount>(["times"]).filter(({ of }) => !of),
    ({ span, times }, parts) => parts.replaced([span, String(times + 1)]),
  ),
  "a deadline added or removed": atOne(
    (parts) => parts.kind<tree.Each, "each">("each"),
    ({ hub, within }, parts) =>
      parts.replaced([{ start: hub.span.end, end: (within ?? hub).span.end }, within ? "" : " within 9s"]),
  ),
  "a transition moved into the children": atOne(
    (parts) => choices(parts).filter(({ states, transitions: own }) => states.length > 0 && own.length > 0),
    ({ states, transitions: own }, parts, dice) => {
      const moved = dice.one(own);
      const ends = states
        .filter(({ body }) => body.kind === "choice")
        .map(({ span: { end } }) => ({ start: end - 1, end: end - 1 }));
      return parts.replaced([moved.span, ""], ...ends.map((end) => [end, `\n${textOf(moved)}\n`] as const));
    },
  ),
  "a state put in a parent": atOne(
    (parts) => parts.states(),
    (state, parts) => {
      const inner = `initial ${textOf(state).replace(/\binitial\s+(?=(endless\s+)?state\s)/, (word, _, at) => (at < 9 ? "" : word))}`;
      return parts.replaced([
        state.span,
        `${state.initial ? "initial " : ""}state ${parts.fresh("Around")} { ${inner} }`,
      ]);
    },
  ),
  "another initial state": atOne(
    (parts) => [...choices(parts), ...parts.file.protocols].filter(({ states }) => states.length > 1),
    ({ states }, parts, dice) => {
      const [was, is] = [states.find(({ initial }) => initial)!, dice.one(states.filter(({ initial }) => !initial))];
      return parts.replaced([was.span, textOf(was).replace("initial", "")], [is.span, `initial ${textOf(is)}`]);
    },
  ),
  "an among removed": atOne(
    (parts) => parts.states().filter(({ among }) => among),
    ({ name, among }, parts) => parts.replaced([{ start: name.span.end, end: among!.span.end }, ""]),
  ),
  "a role changed": atOne(
    (parts) => parts.roles(),
    ({ span, name, service, size }, parts) =>
      parts.replaced([
        span,
        size === undefined ? `${service ? "" : "service "}${name.text}` : `${name.text}[${size + 1}..]`,
      ]),
  ),
  "roles reordered": atOne(
    ({ file }) => file.protocols.filter(({ roles }) => roles.length > 1),
    ({ roles: [first, second] }, parts) =>
      parts.replaced([first!.span, textOf(second!)], [second!.span, textOf(first!)]),
  ),
  "a role added": (parts) =>
    parts.replaced([after(parts.file.protocols[0]!.roles.at(-1)!), `, ${parts.fresh("Party")}`]),
  "a final added": atOne(
    ({ file }) => file.protocols.filter(({ finals }) => finals.length > 0),
    ({ states }, parts) => parts.replaced([before(states[0]!), `final ${parts.fresh("End")}\n`]),
  ),
  "notices asked for or not": atOne(
    ({ file }) => file.protocols,
    ({ head: { end }, notices }, { text }) =>
      text.slice(0, end) +
      (notices ? text.slice(end).replace(/with\s+notices/, "") : ` with notices${text.slice(end)}`),
  ),
};
