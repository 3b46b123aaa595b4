// One conversation in which every agent is a gateway, whose program knows only what HTTP shows it and chooses at random.
import { expect } from "vitest";
import { playedRole } from "../../src/compiler/played-role.js";
import { startable } from "../../src/compiler/startable.js";
import { parametersOf } from "../../src/gateway/arguments.js";
import type { GatewayOptions } from "../../src/gateway/gateway.js";
import { toJson } from "../../src/gateway/json-payload.js";
import { movesOf } from "../../src/runtime/host/role.js";
import { randomPayload } from "../../src/runtime/payload/random-payload.js";
import { seeded } from "../../src/runtime/random.js";
import { openersOf, partsOf } from "../../src/runtime/testing/opener.js";
import { compiled, network } from "./support.js";

const MOST_POLLS = 150;

/** Timers fire soon, so that a run which waits for one goes on. A `within` would drop members, and stays. */
export const hurried = (spec: string) => spec.replace(/\bafter \d+[a-z]+:/g, "after 50ms:");

/** Gives each agent's last state. A long run is aborted. */
export async function playAtRandom(spec: string, seed: number, optionsOf?: () => Partial<GatewayOptions>) {
  const random = seeded(seed);
  const oneOf = <T>(list: readonly T[]) => list[Math.floor(random() * list.length)]!;
  const { gateway } = network();
  const protocol = startable(compiled(spec), undefined);
  const played = new Map(protocol.roles.map(({ name }) => [name, playedRole(compiled(spec), name, protocol.name)]));
  const programs = new Map<string, { role: string; client: Awaited<ReturnType<typeof gateway>> }>();
  const states: Record<string, any> = {};
  const running: Promise<void>[] = [];
  const sent = new Set<string>();
  let [polls, isOver, named] = [0, false, 0];

  async function recruit(role: string, count: number) {
    const names = Array.from({ length: count }, () => `${role}${++named}`);
    for (const name of names) {
      const client = await gateway(spec, role, name, optionsOf?.());
      programs.set(name, { role, client });
      client.next().then(
        (conversation) => running.push(run(name, conversation)),
        () => expect(isOver).toBe(true),
      );
    }
    return names;
  }

  async function argumentsOf(self: string, choice, name: string) {
    const moves = played.get(programs.get(self)!.role)!.machines.flatMap(movesOf);
    // Where one name has several lists of arguments, a wrong guess is refused and made again.
    const move = oneOf(moves.filter((one) => one.name === name && one.handler === choice.handler));
    const given: unknown[] = [];
    for (const parameter of parametersOf(move)) {
      if ("send" in parameter) {
        given.push(JSON.parse(toJson(randomPayload(parameter.send.payload, random))));
        sent.add(JSON.stringify([self, parameter.send.name, given.at(-1)]));
        continue;
      }
      const { pick, from, least } = parameter;
      const pool = from === undefined ? await recruit(pick, least ?? 1) : choice.candidates[name][pick];
      const agents = pool.toSorted(() => random() - 0.5).slice(0, (least ?? 1) + Math.floor(random() * 2));
      given.push(least === undefined ? agents[0] : agents);
    }
    return given;
  }

  async function run(self: string, conversation) {
    const events: any[] = [];
    states[self] = { events, final: null };
    for (let version = 0, wait = 30; !isOver;) {
      const state = await conversation.poll(version, wait).catch(() => expect(isOver).toBe(true));
      if (isOver) return;
      events.push(...state.events);
      const whole = state.final === null ? undefined : await conversation.poll(0);
      if (whole && !isOver) expect(whole.events).toEqual(events);
      states[self] = { ...state, events };
      [version, wait] = [state.version, 30];
      if (state.final !== null) return;
      if (++polls === MOST_POLLS) await programs.get(self)!.client.post(`${conversation.path}/abort`, {});
      const choices = state.choices.filter(({ interrupts }) => !interrupts || random() < 0.2);
      if (state.choices.length > 0) wait = 0.01;
      if (choices.length === 0) continue;
      const choice: any = oneOf(choices);
      const name: string = oneOf(choice.moves);
      const where = { member: choice.members[0], handler: choice.handler };
      const given = await argumentsOf(self, choice, name);
      const { status, body } = await conversation.move(name, { arguments: given, version, ...where });
      if (status !== 200) expect(["stale", "lost", "ended", "not-open", "invalid"], body.detail).toContain(body.reason);
      // Without this, a move that can never be made would only use up the polls.
      if (body.reason === "not-open") expect(body.version).toBeGreaterThan(version);
    }
  }

  const cast = new Map<string, string[]>();
  for (const { name, size, late } of protocol.roles)
    if (!late) cast.set(name, await recruit(name, size ? size + 1 : 1));
  const machines = [...played.values()].map((role) => role.machines);
  const opener = openersOf(partsOf(machines, cast), cast)[0]!.name;
  const roles = protocol.roles.flatMap(({ name, size, late }) =>
    late ? [] : [[name, size === undefined ? cast.get(name)![0] : cast.get(name)]],
  );
  await programs.get(opener)!.client.begin(Object.fromEntries(roles));

  // A service is not told that the run is over.
  const services = new Set(protocol.roles.flatMap(({ name, service }) => (service ? name : [])));
  const isDone = (name: string) => states[name].final !== null || services.has(programs.get(name)!.role);
  while (!states[opener] || !Object.keys(states).every(isDone))
    await Promise.race([
      Promise.all(running).then(() => new Promise(() => {})),
      new Promise((go) => setTimeout(go, 5)),
    ]);
  isOver = true;
  await Promise.all([...programs.values()].map(({ client }) => client.close()));

  for (const { events, abandoned } of Object.values(states)) {
    if (abandoned) expect([abandoned.reason, polls >= MOST_POLLS], abandoned.detail).toEqual(["aborted", true]);
    for (const { from, message, payload } of events)
      if (Object.keys(payload).length > 0) expect(sent).toContain(JSON.stringify([from, message, payload]));
  }
  return states;
}
