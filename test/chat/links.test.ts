// A page reaches only the desk. So nothing, be it a mark, a probe or a request for the floor, may need another link.
import { createAgent, memoryNetwork, outside, type Agent, type Handle } from "psc-lang/runtime";
import { expect, test } from "vitest";
import { chat } from "../../examples/support-chat/desk/chat.js";
import { line } from "../../examples/support-chat/desk/line.js";
import { NextVisitor, SupportChat } from "../../generated/support-chat.js";
import { seeded } from "../../src/runtime/random.js";

const visitor = SupportChat.Visitor({
  WithModel: outside,
  Idle: outside,
  Answering: outside,
  Queued: outside,
  WithPerson: outside,
  Talking: outside,
  Start: ({ send }) => send.hello(),
});
const model = SupportChat.Model({ Writing: outside });
const person = SupportChat.Person({ WithPerson: outside, Talking: outside });

/** Random moves, with pauses long enough for probes, and in some runs a death. */
async function run(seed: number, links: Set<string>): Promise<string> {
  const random = seeded(seed);
  const oneOf = <Item>(items: readonly Item[]) => items[Math.floor(random() * items.length)];
  const transport = memoryNetwork({ rush: true });
  const agents: Record<string, Agent> = {};
  for (const name of ["desk", "visitor", "model", "person"])
    agents[name] = await createAgent({
      name,
      transport,
      onEvent: (event) => event.type === "link-opened" && links.add([name, event.peer].toSorted().join(" and ")),
    });
  let ending: string | undefined;
  agents.desk!.serve(chat, {
    onOutcome: ({ final }) => (ending = final),
    onAbandoned: ({ reason }) => (ending = reason),
  });
  agents.desk!.serve(line);
  agents.model!.serve(model);
  agents.person!.serve(person);
  const ready = NextVisitor.Person({ Start: ({ send }) => send.ready() });
  await agents.person!.begin(ready, { roles: { Desk: "desk" } });
  const handles: Record<string, Handle<any>> = {};
  const { id } = (handles.visitor = await agents.visitor!.begin(visitor, { roles: { Desk: "desk" } }));

  let victim = oneOf(["visitor", "model", "person", undefined, undefined]);
  for (let step = 0; step < 60 && !ending; step++) {
    await transport.sleep(oneOf([1, 3, 20, 20, 40_000])!);
    await agents.model!.attach(model, id).then((handle) => (handles.model = handle), String);
    await agents.person!.attach(person, id).then((handle) => (handles.person = handle), String);
    for (const handle of Object.values(handles)) {
      const move = oneOf(handle.moves);
      const payload = ["ask", "token", "reply"].includes(move!) ? [{ text: "x" }] : [];
      if (move && random() < (move === "leave" ? 0.05 : 0.4)) handle.send[move]!(...payload).catch(String);
    }
    if (victim && handles[victim] && random() < 0.1) {
      transport.crash(victim);
      victim = undefined;
    }
  }
  await Promise.all(Object.values(agents).map((agent) => agent.close()));
  return ending ?? "unfinished";
}

test("every link has the desk at one end, however the chat goes", async () => {
  const [links, endings] = [new Set<string>(), new Set<string>()];
  for (let seed = 1; seed <= 40; seed++) endings.add(await run(seed, links));
  expect([...links].toSorted()).toEqual(["desk and model", "desk and person", "desk and visitor"]);
  expect([...endings]).toEqual(expect.arrayContaining(["Left", "Resolved", "VisitorGone"]));
});
