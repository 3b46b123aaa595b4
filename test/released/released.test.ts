// What was made with a release works with today's code. See README.md before changing anything here.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { checkFiles, generateFiles } from "psc-lang";
import * as runtime from "psc-lang/runtime";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { seeded } from "../../src/runtime/random.js";
import { MemoryStore } from "../../src/runtime/store/memory.js";
import { copyOf, filesIn, fingerprintsIn, programsIn, typeErrors } from "./fixtures.js";
import { datagramsOf, type Recording } from "./recording.js";
import { Replay } from "./replay.js";
import { runProgram, runScenario, type Scenario } from "./run.js";
import { Kind, writePacket } from "./wire/datagrams.js";

const root = join(import.meta.dirname, "../..");
const releases = readdirSync(import.meta.dirname).filter((name) =>
  existsSync(join(import.meta.dirname, name, "programs")),
);

/** The scenario, with a new store for each of those agents. */
function withStores(scenario: Scenario, agents: readonly string[]): Scenario {
  const random = seeded(1);
  const options = agents.map((agent) => [agent, { ...scenario.options?.[agent], store: new MemoryStore({ random }) }]);
  return { ...scenario, options: { ...scenario.options, ...Object.fromEntries(options) } };
}

describe.each(releases)("release %s", (release) => {
  const fixtures = join(import.meta.dirname, release);
  const recorded = (name: string) => readFileSync(join(fixtures, "recorded", name), "utf8");
  const recordings = readdirSync(join(fixtures, "recorded"))
    .filter((name) => name.endsWith(".json") && name !== "fingerprints.json")
    .map((name): [string, Recording] => [name.replace(".json", ""), JSON.parse(recorded(name))]);

  // The same programs, beside the code that the release generated and beside the code that is generated today.
  const folders = { released: "", today: "" };
  let generated: Awaited<ReturnType<typeof generateFiles>>;
  beforeAll(async () => {
    folders.released = copyOf(fixtures, root);
    folders.today = copyOf(fixtures, root);
    generated = await generateFiles([], { cwd: folders.today });
  });
  afterAll(() => Object.values(folders).forEach((folder) => rmSync(folder, { recursive: true })));
  const load = (folder: string, program: string) => import(join(folder, "programs", `${program}.ts`));
  const scenarioIn = async (folder: string, name: string): Promise<Scenario> =>
    (await load(folder, "scenarios")).scenarios[name];

  test("its specifications pass, with the same fingerprints", () => {
    expect(generated.findings.filter(({ level }) => level === "error")).toEqual([]);
    expect(fingerprintsIn(folders.today)).toEqual(JSON.parse(recorded("fingerprints.json")));
  });

  // Its psc.yaml has small bounds, to save time. What is still in specs/ meets the default ones in other tests.
  test("those that have since changed pass with the default bounds", async () => {
    const read = (path: string) => existsSync(path) && readFileSync(path, "utf8");
    const changed = ["specs", "protocols"]
      .flatMap((folder) => filesIn(join(fixtures, folder)))
      .filter((path) => path.endsWith(".psc") && read(path) !== read(join(root, "specs", basename(path))));
    const { findings } = await checkFiles(changed, { cwd: root });
    expect(findings.filter(({ level }) => level === "error")).toEqual([]);
  });

  test("its generated code compiles, and so do its programs, with that code and with today's", () => {
    const { released, today } = folders;
    const sources = [join(released, "generated"), join(released, "programs"), join(today, "programs")];
    expect(typeErrors(sources.flatMap(filesIn))).toBe("");
  });

  describe.each(["released", "today"] as const)("with generated code: %s", (code) => {
    test.each(programsIn(fixtures))("%s.ts prints the same", async (name) => {
      const program = await load(folders[code], name);
      expect(await runProgram(program.default, folders[code])).toBe(recorded(`${name}.txt`));
    });
  });

  describe.each(recordings)("%s", (name, recording) => {
    test("agents on its generated code talk to agents on today's", async () => {
      const both = [await scenarioIn(folders.released, name), await scenarioIn(folders.today, name)];
      for (const first of [0, 1]) {
        const agents = Object.keys(both[0]!.agents).map((agent, index) => [
          agent,
          both[(first + index) % 2]!.agents[agent],
        ]);
        const { output } = await runScenario(runtime, folders.released, {
          ...both[0]!,
          agents: Object.fromEntries(agents),
        });
        expect(output).toEqual(recording.output);
      }
    });

    test("the replay writes packets as the release did", () => {
      for (const { datagram, packet } of datagramsOf(recording))
        if (packet)
          expect(writePacket(packet).equals(datagram.body.subarray(datagram.kind === Kind.opening ? 12 : 0))).toBe(
            true,
          );
    });

    test.each(Object.keys(recording.output))("today's %s talks to the recorded agents", async (agent) => {
      for (const folder of Object.values(folders)) {
        const replay = new Replay(recording, agent);
        const scenario = await scenarioIn(folder, name);
        const only = { agent, others: (network) => replay.begin(network, scenario.restarts) };
        const { output } = await runScenario(runtime, folder, scenario, only);
        expect({ ...replay.actual, output: output[agent] }).toEqual({
          ...replay.expected,
          output: recording.output[agent],
        });
      }
    });

    test.each(Object.keys(recording.output))(
      "today's %s, with a store, talks to the recorded agents",
      async (agent) => {
        const replay = new Replay(recording, agent);
        const scenario = withStores(await scenarioIn(folders.today, name), [agent]);
        const only = { agent, others: (network) => replay.begin(network, scenario.restarts) };
        const { output } = await runScenario(runtime, folders.today, scenario, only);
        expect({ ...replay.actual, output: output[agent] }).toEqual({
          ...replay.expected,
          output: recording.output[agent],
        });
      },
    );

    test("agents with stores print what the release did", async () => {
      const scenario = await scenarioIn(folders.today, name);
      // One that is lost for good would be waited for, if it had a store.
      const kept = Object.keys(scenario.agents).filter(
        (agent) => !(agent in { ...scenario.crashes, ...scenario.restarts }),
      );
      for (const agents of [kept, kept.filter((_, index) => index % 2 === 1)])
        expect((await runScenario(runtime, folders.today, withStores(scenario, agents))).output).toEqual(
          recording.output,
        );
    });
  });
});
