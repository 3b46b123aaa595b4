// One simulated conversation on a bad network, held against the reference semantics.
import assert from "node:assert/strict";
import { canFail } from "../../src/projection/failures.js";
import { projectionOf } from "../../src/compiler/projection.js";
import { simulate } from "../../src/compiler/simulate.js";
import { guardedIn } from "../reference/entries.js";
import { follow, type Followed } from "../reference/follow.js";
import type { Completion } from "../reference/notices.js";
import { completionOf } from "./completion.js";

export const faults = { loss: 0.2, duplicate: 0.1, reorder: 0.2, corrupt: 0.05, stray: 0.05, delay: 0.05 };

export const sizesOver = (file, extra) =>
  Object.fromEntries(
    file.protocols
      .find(({ kind }) => kind === "protocol")
      .roles.flatMap(({ name, size, late }) => (size === undefined || late ? [] : [[name.text, size + extra]])),
  );

/** Runs once, and throws if anything is wrong. `taken` has the offsets of the events that were taken. */
export async function run(compilation, file, options) {
  const simulation = await simulate(compilation, { ...faults, ...options });
  try {
    const completion = file.protocols.some(({ notices }) => notices)
      ? completionOf(compilation.analysis.joint)
      : undefined;
    return check(simulation, compilation.source.text, file, options.maxEvents, completion);
  } catch (cause) {
    throw new Error(`${(cause as Error).message}\n${JSON.stringify(options)}\n${compilation.source.text}`, { cause });
  }
}

/** A crash may end the conversation if no region is left to handle it, or if an agent outside that region can find it. */
function excuseFor(crashed: string, { entries }: Followed, events): string | undefined {
  const partners = events.flatMap(({ from, sends }) => {
    const to = sends.flatMap((send) => send.to);
    return from === crashed ? to : to.includes(crashed) ? [from] : [];
  });
  const handlers = entries.map((open) => open.findLast((entry) => guardedIn(entry).flat().includes(crashed)));
  if (handlers.includes(undefined)) return "the region had ended";
  const isOutside = (agent: string) => handlers.some((entry) => !entry!.members.includes(agent));
  return partners.some(isOutside) ? "a partner was no member" : undefined;
}

export function check(simulation, text, file, maxEvents, completion?: Completion) {
  const { protocol, cast, views, final, abandoned, stuck, crashed, drops } = simulation;
  const events = simulation.events.map((event) => ({ ...event, interrupt: event.interrupts === true }));
  const observed = { failed: crashed ? [crashed, ...drops.map(({ agent }) => agent)] : [] };
  const followed = follow(file, protocol, cast, events, undefined, observed);
  const { failedAt, finals, taken, droppable } = followed;
  const excuse = crashed && abandoned && failedAt === undefined ? excuseFor(crashed, followed, events) : undefined;
  const counts = { events: events.length, interrupts: events.filter(({ interrupt }) => interrupt).length };
  const result = { cast, protocol, final, taken, ...counts, notices: simulation.notices, crashed, excuse };
  if (excuse) return result;
  assert.equal(abandoned ?? stuck, undefined, abandoned ?? stuck);
  assert.equal(failedAt, undefined, `no run allows event ${failedAt}`);
  if (final === null) assert.equal(events.length, maxEvents, "the run stopped short");
  else assert(finals.has(final), `no run ends in ${final}`);

  if (completion && !crashed) {
    const { notices } = follow(file, protocol, cast, events, completion, observed);
    const due = final === null ? notices.soFar : notices.complete;
    assert(due.has(simulation.notices), `${simulation.notices} notices are counted, and not ${[...due].join(" or ")}`);
  }

  // A hub takes the messages of concurrent dialogues as they come.
  const concurrent = /\beach\b|\) and /.test(text);
  const byPeer = (messages) => (concurrent ? messages.toSorted((a, b) => a.from.localeCompare(b.from)) : messages);
  for (const agent of Object.values<string[]>(cast).flat()) {
    const all = events.flatMap(({ from, sends }, index) =>
      sends.filter(({ to }) => to.includes(agent)).map(({ message }) => ({ from, message, index })),
    );
    // The last messages to and from an agent that has failed may not arrive.
    const count = (messages, sender: string) => messages.filter(({ from }) => from === sender).length;
    const sent = all.filter(
      ({ from }, at) =>
        ![agent, from].some((one) => one === crashed || followed.failed.has(one)) ||
        count(all.slice(0, at), from) < count(views[agent], from),
    );
    // A member can be dropped while a message is on its way to it, and only the last can be.
    if (views[agent].length < sent.length && droppable[sent.at(-1).index]!.has(agent)) sent.pop();
    const due = sent.map(({ from, message }) => ({ from, message }));
    assert.deepEqual(byPeer(views[agent]), byPeer(due), `${agent} did not hear what it was sent`);
  }
  return result;
}

/** The roles of the first protocol whose failure some region handles. */
export function mortalRoles(compilation): string[] {
  const projection = projectionOf(compilation);
  const started = compilation.analysis.joint.own.find(({ startable }) => startable);
  return projection.modules.flatMap((module) =>
    module.protocol === started && canFail(module) ? module.role.name : [],
  );
}
