// Makes generated.ts and the three stores in this folder, with the code of this checkout.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile, generate } from "psc-lang";
import { createAgent } from "psc-lang/runtime";
import { sqlite } from "psc-lang/sqlite";
import { networkOn } from "../../../../src/runtime/transports/memory.js";
import { VirtualClock } from "../../../../src/runtime/transports/virtual-clock.js";
import { AGENTS, MADE_AT, richValue, rolesOf } from "./roles.js";

const here = (name: string) => join(import.meta.dirname, name);
const remove = (...endings: string[]) => {
  for (const name of AGENTS) for (const ending of endings) rmSync(here(`${name}.db${ending}`), { force: true });
};

const compilation = compile({ path: "spec.psc", text: readFileSync(here("spec.psc"), "utf8") });
if (!compilation.ok) throw new Error(JSON.stringify(compilation.findings));
writeFileSync(here("generated.ts"), (await generate(compilation))!);
const { opening, served } = rolesOf(await import("./generated.js"), true);

const clock = Object.assign(new VirtualClock("stepped"), { origin: MADE_AT });
const { network: transport } = networkOn(clock, 1, {});
/** Gives the agents two seconds, in which all that can come to rest goes to sleep. */
async function settled(promise: Promise<any>) {
  await clock.run(clock.now() + 2000);
  return promise;
}

remove("", "-wal", "-shm");
const agents: any[] = [];
for (const name of AGENTS)
  agents.push(await createAgent({ name, transport, store: sqlite(here(`${name}.db`)), retention: Infinity }));
const [office, ann, bob] = agents;
for (const agent of [ann, bob])
  for (const role of Object.values(served)) agent.serve(role, { retry: { attempts: 1 }, onAbandoned() {} });

const begin = (key: string, role, roles, more = {}) =>
  settled(office.begin(role, { key, roles, input: { title: key, ...more } }));
const move = async (agent, role, { id }, name: string, ...given: unknown[]) =>
  settled((await settled(agent.attach(role, id))).send[name](...given));
const review = (key: string, more = {}) => begin(key, opening.author, { Editor: "ann" }, more);

await review("outside", { rich: richValue() });
await review("parked");
await move(ann, served.editor, await review("ended"), "approve", { note: "fine" });
(await review("abandoned")).abort("no longer wanted");
await begin("timer", opening.seller, { Buyer: "ann" });
await move(ann, served.answerer, await begin("call", opening.asker, { Answerer: "ann" }), "ask");
// A record of this size is written as patches.
const poll = await begin("hub", opening.hub, { Members: ["ann", "bob"] }, { agenda: "seats ".repeat(600) });
await move(ann, served.member, poll, "vote", { seats: 3 });
await review("thinking");

await settled(ann.close());
await review("unreceipted");
await settled(Promise.all([office.close(), bob.close()]));
remove("-lock", "-wal", "-shm");
