// Runs the programs of a release, on its own runtime to record them and on today's to test them.
import { inspect } from "node:util";
import type * as Runtime from "psc-lang/runtime";
import type { Scenario } from "./1526359/programs/scenario.js";
import { LATENCY, type Recording } from "./recording.js";

export type { Scenario };

export type Program = (print: (...values: unknown[]) => void, folder: string) => Promise<void>;

/** Leaves out the wording of errors, and the order and the prototypes of objects. */
function show(value: unknown): string {
  if (value instanceof Error && "reason" in value) {
    const { reason, agent, role } = value as Runtime.AbandonedError;
    return `abandoned ${show({ reason, agent, role })}`;
  }
  if (value instanceof Error) return value.stack ?? value.message;
  const options = { depth: Infinity, breakLength: Infinity, compact: true, sorted: true };
  return typeof value === "string" ? value : inspect(structuredClone(value), options);
}

export async function runProgram(program: Program, folder: string) {
  let output = "";
  await program((...values) => (output += `${values.map(show).join(" ")}\n`), folder);
  return output;
}

/** Runs every agent of the scenario, or `only` one, whose `others` are put on the network in their place. */
export async function runScenario(
  { createAgent, loadKey, loadRoster, memoryNetwork }: typeof Runtime,
  folder: string,
  scenario: Scenario,
  only?: { readonly agent: string; readonly others: (network: Runtime.MemoryNetwork) => Promise<void> },
): Promise<Recording> {
  const { closes, keyed, lossy, crashes = {}, restarts = {} } = scenario;
  const everyone = Object.keys(scenario.agents);
  const names = only ? [only.agent] : everyone;
  const datagrams: Recording["datagrams"] = [];
  const full = Object.fromEntries(names.map((name) => [name, 0]));
  const transport = memoryNetwork({
    rush: true,
    latency: LATENCY,
    tap({ time, from, to, bytes }) {
      if (lossy && from in full && bytes.length > 1000 && [3, 5].includes(++full[from]!)) return false;
      if ([from, to].some((name) => time >= 1000 * (crashes[name] ?? Infinity))) return false;
      datagrams.push([time, from, to, Buffer.from(bytes).toString("base64")]);
      return true;
    },
  });

  // Files are read first: virtual time does not wait for them.
  const roster = keyed && (await loadRoster(`${folder}/keys/roster.yaml`));
  const keys = await Promise.all(
    names.map(async (name) => roster && { roster, key: await loadKey(`${folder}/keys/${name}.key`) }),
  );
  const agents = await Promise.all(
    names.map((name, index) => createAgent({ name, transport, ...keys[index], ...scenario.options?.[name] })),
  );
  await only?.others(transport);

  const output: Recording["output"] = {};
  await Promise.all(
    agents.map(async (agent) => {
      const lines: string[] = [];
      const print = (...values: unknown[]) => void lines.push(values.map(show).join(" "));
      const part = Promise.resolve(scenario.agents[agent.name]!(agent, { print, sleep: transport.sleep }));
      void part.then((outcome: any) => outcome && print("outcome", outcome.final, outcome.finals), print);
      const restart = restarts[agent.name];
      if (restart !== undefined) {
        await transport.sleep(1000 * restart);
        transport.crash(agent.name);
        agent = await createAgent({ name: agent.name, transport });
        output[agent.name] = [...lines];
      }
      await transport.sleep(1000 * (closes + everyone.indexOf(agent.name)) - transport.clock.now());
      // What comes only with the closing does not count.
      if (!(agent.name in crashes)) output[agent.name] ??= [...lines];
      await agent.close();
    }),
  );
  await transport.sleep(1000 * everyone.length);
  return { output, datagrams };
}
