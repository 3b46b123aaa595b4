// Whatever the runtime gives to a handler, an observer or a hook must be what its generated type promises.
import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import ts from "typescript";
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { machineName } from "../../src/machine/step.js";
import { assemble, moveHandlers } from "../../src/runtime/host/assemble.js";
import { codeOf, machinesOf } from "../../src/runtime/host/role.js";
import { AbandonedError, createAgent, memoryNetwork } from "../../src/runtime/index.js";
import { seeded } from "../../src/runtime/random.js";
import { openersOf, partsOf } from "../../src/runtime/testing/opener.js";
import { randomRole } from "../../src/runtime/testing/random-player.js";
import { castFor } from "../../src/runtime/testing/troupe.js";
import { randomSpec } from "../reference/random-spec.js";
import { scale } from "../scale.js";
import { departure } from "./conforms.js";
import { covered, orderTwins, reception } from "./notices.js";
import { delivery, survey } from "./regions.js";
import { generated, programOver, scratch } from "./support.js";

const COUNT = 4 * scale;
const MAX_EVENTS = 40;

const texts = globSync("specs/{contract-net,clarification,teamwork,request-cancel}.psc").map((path) =>
  readFileSync(path, "utf8"),
);
texts.push(covered, orderTwins.noticed, reception, delivery, survey);
for (const features of [
  { calls: true },
  { calls: true, groups: true },
  { calls: true, groups: true, freeForm: true },
  { calls: true, groups: true, businesslike: true, notices: true, endless: true },
]) {
  for (let seed = 0, found = 0; found < COUNT; seed++) {
    const text = randomSpec(seed, features);
    if (!analyse({ path: "random.psc", text }).ok) continue;
    texts.push(text);
    found++;
  }
}
const write = scratch();
const specs = await Promise.all(
  texts.map(async (text, index) => ({ text, path: write(`spec${index}.ts`, await generated(text)) })),
);
const program = programOver(specs.map(({ path }) => path));
const checker = program.getTypeChecker();

function memberOf(type: ts.Type, keys: readonly string[]): ts.Type | undefined {
  const [key, ...rest] = keys;
  if (key === undefined) return type;
  const symbol = type.getProperty(key);
  return symbol && memberOf(checker.getTypeOfSymbol(symbol).getNonNullableType(), rest);
}

/** Plays one conversation at random. Gives the places that were checked, and adds to `faults`. */
async function play(path: string, seed: number, faults: Set<string>): Promise<string[]> {
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)!)!);
  const declared = (machine, suffix: string) =>
    checker.getDeclaredTypeOfSymbol(
      exported.find(({ name }) => name === machineName(machine).replace(".", "") + suffix)!,
    );
  const roles = Object.values<any>(await import(path))
    .flatMap((value) => (machinesOf(value) ? [machinesOf(value)!] : []))
    .filter(([own]) => own!.protocol.fingerprint !== undefined)
    .filter(([own], _, [first]) => own!.protocol === first![0]!.protocol);
  const { protocol } = roles[0]![0]!;
  const sizes = protocol.roles.flatMap(({ name, least }) => (least === undefined ? [] : [[name, least + (seed % 3)]]));
  const cast = castFor(protocol, Object.fromEntries(sizes));
  const parts = partsOf(roles, cast);
  const random = seeded(seed);
  const openers = openersOf(parts, cast);
  const opener = openers[seed % openers.length];
  if (!opener) return [];

  const checked: string[] = [];
  const hold = (value: unknown, type: ts.Type | undefined, place: string): void => {
    const fault = type ? departure(value, type, checker) : "it has no type";
    if (fault) faults.add(`${place}: ${fault}`);
    checked.push(place);
  };
  const network = memoryNetwork({ rush: true });
  // Now and then a handler is slow enough to miss a deadline.
  const hesitate = () => (random() < 0.1 ? 70_000 : 10) * random();
  let events = 0;
  const roleOf = (machines) => {
    const player = codeOf(randomRole(machines, { random, clock: network.clock, hesitate }));
    return assemble(machines, (machine) => {
      const held =
        (keys: string[], then = (_context): unknown => undefined) =>
        (...given) => {
          const parameter = memberOf(declared(machine, "Handlers"), keys)?.getCallSignatures()[0]?.parameters.at(-1);
          // A copy, as the types allow one.
          hold(
            { ...given.at(-1) },
            parameter && checker.getTypeOfSymbol(parameter),
            `${machineName(machine)} ${keys.join(".")}`,
          );
          return then(given.at(-1));
        };
      const limit = ({ conversation }) => ++events > MAX_EVENTS && conversation.abort();
      const observers = ["on", "sent", "decided", "picked"].map((kind) => [
        kind,
        new Proxy({}, { get: (_, key: string) => held([kind, key], limit) }),
      ]);
      return {
        ...moveHandlers(machine, (key) => held([key], player.of(machine).callback(key))),
        ...Object.fromEntries(observers),
        ...Object.fromEntries(["init", "end", "returned", "dropped", "grant"].map((hook) => [hook, held([hook])])),
      };
    });
  };

  const agents: any[] = [];
  const told = new Set<string>();
  for (const { name, machines } of parts) {
    const agent: any = await createAgent({ name, transport: network, idle: 200_000 });
    const onOutcome = ({ final }) => {
      told.add(name);
      hold(final, memberOf(declared(machines[0], "Shape"), ["final"]), `${name} final`);
    };
    if (machines[0]?.joins) agent.serve(roleOf(machines), { onOutcome, onAbandoned });
    agents.push({ agent, name, machines, onOutcome });
  }
  function onAbandoned(error): void {
    if (!(error instanceof AbandonedError) || error.reason === "handler") faults.add(String(error));
  }
  const { agent, machines, onOutcome } = agents.find(({ name }) => name === opener.name);
  const named = protocol.roles.map(({ name, least }) => [
    name,
    least === undefined ? cast.get(name)![0] : cast.get(name),
  ]);
  void agent.start(roleOf(machines), { roles: Object.fromEntries(named) }).then(onOutcome, onAbandoned);
  await network.sleep(400_000);
  for (const one of agents)
    if (one.agent.stats().conversations.ended > 0 && !told.has(one.name))
      hold({}, memberOf(declared(one.machines[0], "Shape"), ["unstarted"]), `${one.name} unstarted`);
  await Promise.all(agents.map((one) => one.agent.close()));
  return checked;
}

test("every prompt, context and outcome of random runs has its generated type", async () => {
  const checked: string[] = [];
  for (const { text, path } of specs) {
    const faults = new Set<string>();
    for (let seed = 0; seed < 3; seed++) checked.push(...(await play(path, seed, faults)));
    expect.soft([...faults], text).toEqual([]);
  }
  const kinds = new Set(checked.map((place) => place.split(" ")[1]!.split(".")[0]));
  expect([...kinds]).toEqual(
    expect.arrayContaining("init end returned dropped on sent decided picked final unstarted Start".split(" ")),
  );
});
