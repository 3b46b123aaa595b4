// Holds the verdict on one random edit against the manual's lists, the stores' layouts, and real conversations.
import assert from "node:assert/strict";
import { differencesOf } from "../../../src/compat/compare.js";
import { compat } from "../../../src/compiler/compat.js";
import type { Machine } from "../../../src/machine/machine.js";
import { tablesOf } from "../../../src/runtime/program/load.js";
import { layoutOf } from "../../../src/runtime/store/layout.js";
import { mixes, versionOf } from "../../../src/runtime/version/version.js";
import { specOf, type Spec } from "../../soak/library.js";
import { firstVersion } from "../support.js";
import { judge, runMixed } from "./mixed-run.js";
import { randomEdit } from "./random-edit.js";

const verdicts = ["same", "mixable", "breaking"];

export const layoutsOf = ({ roles }: Spec) =>
  roles.map((machines) => layoutOf({ ...tablesOf(machines as [Machine]), has: [] }).digest);

export class Trials {
  readonly tally = new Map<string, number>();

  /** Gives what is wrong. */
  async add(seed: number): Promise<string[]> {
    const { versions, kinds, atWorst } = randomEdit(seed);
    const problems: string[] = [];
    const expect = async (test: () => unknown): Promise<void> => {
      try {
        await test();
      } catch (error) {
        problems.push(`${(error as Error).message} (after: ${kinds.join(", ")})`);
      }
    };
    const pair = [firstVersion(versions[0]), firstVersion(versions[1])] as const;
    const specs = [specOf(versions[0])!, specOf(versions[1])!] as const;
    const { verdict, differences } = compat(pair);
    const errors = differences.filter(({ breaking }) => breaking).map(({ message }) => message);
    this.count(`edits of kinds that are at worst ${atWorst}: ${verdict}`);
    if (kinds.length === 1 && verdict === "breaking")
      this.count(`single breaking edits with ${errors.length > 2 ? "3 or more" : errors.length} errors`);

    if (errors.some((error) => error.startsWith("Stored conversations"))) {
      this.count("callers that change a callee's machines");
      await expect(() => assert(kinds.includes("another caller added"), errors[0]));
      await expect(() => this.mix(specs, seed));
      return problems;
    }
    await expect(() => {
      if (errors.length === 1 && errors[0]!.includes("be told apart"))
        this.count("durations whose equality decides a notice");
      else
        assert(verdicts.indexOf(verdict) <= verdicts.indexOf(atWorst), `called ${verdict}: ${differences[0]?.message}`);
      const talk = mixes(versionOf(specs[0].protocol), versionOf(specs[1].protocol));
      assert.equal(verdict !== "breaking", talk, `the runtime disagrees with ${verdict}`);
      assert.equal(compat([pair[1], pair[0]]).verdict, verdict, "the verdict depends on which is older");
      assert.equal(
        differencesOf(pair).some(({ breaking }) => breaking),
        verdict === "breaking",
        `the differences do not explain ${verdict}`,
      );
      assert(
        differences.every(({ span }) => span.source === versions[1].source),
        "a finding is in the old version",
      );
    });
    if (verdict === "breaking") await expect(() => this.refuse(specs, seed));
    else {
      await expect(() => assert.deepEqual(layoutsOf(specs[1]), layoutsOf(specs[0]), "a store's layout differs"));
      await expect(() => this.mix(specs, seed));
    }
    return problems;
  }

  private async mix([was, is]: readonly [Spec, Spec], seed: number): Promise<void> {
    for (const versions of [
      [was, is],
      [is, was],
    ] as const)
      for (const alike of [0, 0.5]) {
        const run = await runMixed(versions, seed + 2 * alike, alike);
        if (!run) continue;
        const { crossed, trimmed } = judge(run, versions);
        this.count("mixed conversations");
        this.count(
          "interrupts in mixed conversations",
          run.transcript.events.filter(({ interrupts }) => interrupts).length,
        );
        this.count("payloads that crossed between versions", crossed);
        this.count("payloads with a field that the reader did not know", trimmed);
      }
  }

  private async refuse([was, is]: readonly [Spec, Spec], seed: number): Promise<void> {
    // One cast has to serve both.
    const [before, after] = [was, is].map(({ protocol }) =>
      protocol.roles
        .map(({ name }) => name)
        .sort()
        .join(),
    );
    if (before !== after) return;
    for (const versions of [
      [was, is],
      [is, was],
    ] as const) {
      const run = await runMixed(versions, seed, 0);
      // A role that nothing reaches in its own version cannot be served, so its agent refuses whatever the version.
      if (!run?.sent.length || run.unserved.some((agent) => run.sides.get(agent) === 1)) continue;
      const reasons = run.results.flatMap((result) =>
        "error" in result ? Reflect.get(result.error as Error, "reason") : [],
      );
      assert.deepEqual(run.received, [], "a message has crossed between breaking versions");
      // A hub with a deadline, or a keeper that handles its failure, drops a member that refuses, and goes on.
      const dropped = run.sent.every(({ to }) => run.transcript.isDropped(to));
      if (!dropped || reasons.length > 0)
        assert.deepEqual(new Set(reasons), new Set(["version"]), `breaking versions ended with [${reasons.join()}]`);
      this.count(
        reasons.length > 0
          ? "conversations abandoned with the reason `version`"
          : "conversations that dropped every member of the other version",
      );
    }
  }

  private count(what: string, times = 1): void {
    this.tally.set(what, (this.tally.get(what) ?? 0) + times);
  }
}
