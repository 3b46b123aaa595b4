// Repairs that let an agent see events. They add it only to messages without fields, so nobody gets a new payload.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { insertAfter, type Edit, type Repair } from "../diagnostics/repair.js";
import { parseOnce } from "../joint/imports.js";
import type { Act, AgentSet, Event, Protocol } from "../joint/model.js";
import { printEvent, printList } from "../joint/print.js";
import { namingsOf } from "../joint/roles.js";
import type { Step } from "../projection/position.js";
import { regionCrossed } from "../projection/own-regions.js";
import { printSet, termsOf } from "../joint/sets.js";

/** The set with one more name, as an author would write it. */
export function widened(set: AgentSet, name: string): string {
  return `{${[...termsOf(set).map(printSet), name].join(", ")}}`;
}

/** What to say where no repair is known to work. */
export function tellHelp(name: string, replacing?: Event): string {
  if (replacing && replaces(replacing, name))
    return `Tell \`${name}\` before \`new\` replaces it, with a message that has no fields: \`<message> to ${name} and … new ${name}\`.`;
  return `Let \`${name}\` see that event, with a message that has no fields: \`and <message> to ${name}\`.`;
}

/** The simplest first. */
export function tell(protocol: Protocol, all: readonly Event[], name: string): Repair[] {
  const [first, ...others] = new Set(all);
  if (!first || others.some(({ span }) => span.source !== first.span.source)) return [];
  const events = [first, ...others];
  const repairs: Repair[] = [];

  const sends = events.flatMap((event) => bareSend(event) ?? []);
  const [edit, ...edits] = sends.map(({ to }): Edit => ({ span: to.span, text: widened(to, name) }));
  if (edit && sends.length === events.length) {
    const title = `Send ${printList([...new Set(sends.map(({ message }) => message.name))])} to \`${name}\` too`;
    const help = edits.length === 0 ? `${title}, by writing \`to ${edit.text}\`.` : `${title}.`;
    repairs.push({ title, help, edits: [edit, ...edits] });
  }

  const message = newMessage(first);
  const act = `and ${message} to ${name}`;
  repairs.push({
    title: `Tell \`${name}\` with a new message \`${message}\``,
    help: `Tell \`${name}\` with a message of its own: declare \`message ${message}\`, and add \`${act}\` to ${printList(events.map(printEvent))}.`,
    edits: [declare(protocol, message), ...events.map(({ span }) => insertAfter(span, ` ${act}`))],
  });
  if (events.some((event) => replaces(event, name))) repairs.push(dismissal(protocol, events, name, message));
  return repairs;
}

/** How to let an agent see the step's event, and `others` like it. */
export function tellAbout(
  step: Step,
  event: Event,
  others: readonly Event[],
  name: string,
): Pick<Diagnostic, "help" | "repairs"> {
  const { protocol } = step.from.node;
  const region = regionCrossed(step);
  if (!region || region.keeper.text === event.sender.text)
    return { help: tellHelp(name), repairs: tell(protocol, [event, ...others], name) };
  const message = newMessage(event);
  const then = (text: string): string => `then ${region.keeper.text} ${text} to ${name}`;
  const lead = `Only the keeper can send to several agents as \`${region.state.name}\` begins or ends, so let it tell \`${name}\``;
  const repair: Repair = {
    title: `Let \`${region.keeper.text}\` tell \`${name}\` with a new message \`${message}\``,
    help: `${lead}: declare \`message ${message}\`, and add \`${then(message)}\` after \`${printEvent(event)}\`.`,
    edits: [declare(protocol, message), insertAfter(event.span, ` ${then(message)}`)],
  };
  return { help: `${lead}, with a message that has no fields: \`${then("<message>")}\`.`, repairs: [repair] };
}

/** Whether the event names the late role, which then stands for other agents. */
export function replaces(event: Event, name: string): boolean {
  return namingsOf(event).some((pick) => pick.name.text === name);
}

/** Acts are read in order, so only one before the `new` reaches the agents that it replaces. */
function dismissal(protocol: Protocol, events: readonly Event[], name: string, message: string): Repair {
  const act = `${message} to ${name} and`;
  const atStart = ({ span, acts }: Event): Edit => {
    const start = Math.min(...acts.map((one) => one.span.start));
    return { span: { ...span, start, end: start }, text: `${act} ` };
  };
  return {
    title: `Tell \`${name}\` with a new message \`${message}\` before it is replaced`,
    help: `Tell \`${name}\` before \`new\` replaces it: declare \`message ${message}\`, and put \`${act}\` first in ${printList(events.map(printEvent))}.`,
    edits: [declare(protocol, message), ...events.map(atStart)],
  };
}

/** The last send of a message without fields to a written set. */
function bareSend({ acts }: Event): Extract<Act, { kind: "send" }> | undefined {
  const sends = acts.flatMap((act, index) => {
    const before = acts[index - 1];
    return act.kind === "send" && !(before?.kind === "pick" && before.addressed) ? [act] : [];
  });
  return sends.findLast(({ message }) => message.fields.length === 0);
}

function newMessage({ acts, span }: Event): string {
  const act = acts.find(({ kind }) => kind !== "pick");
  const base =
    act?.kind === "send" ? `${act.message.name}Sent` : act?.kind === "decides" ? `${act.word}Decided` : "picked";
  let name = base;
  for (let count = 2; span.source.text.includes(name); count++) name = `${base}${count}`;
  return name;
}

/** Beside the other messages, if the file has any. */
function declare({ declaration }: Protocol, name: string): Edit {
  const last = declaration.messages.at(-1) ?? parseOnce(declaration.span.source).file.messages.at(-1);
  return last ? insertAfter(last.span, `; message ${name}`) : insertAfter(declaration.span, ` message ${name}`);
}
