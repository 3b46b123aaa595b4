import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { buildStep } from "../../src/plugin/build-step.js";
import { generateFiles } from "../../src/project/generate-files.js";
import { project } from "../project/support.js";

vi.mock("../../src/project/generate-files.js", { spy: true });

test("a file that comes during a step is not missed", async () => {
  const cwd = project({ "a.psc": "message m" });
  vi.mocked(generateFiles).mockImplementationOnce(async (...given) => {
    const result = await generateFiles(...given);
    writeFileSync(join(cwd, "b.psc"), "message n");
    return result;
  });
  expect((await buildStep({ files: "*.psc", cwd })).inputs).toEqual([join(cwd, "a.psc"), join(cwd, "b.psc")]);
});
