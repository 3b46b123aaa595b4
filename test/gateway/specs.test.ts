import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@seriousme/openapi-schema-validator";
import { describe, expect, test } from "vitest";
import { playedRole } from "../../src/compiler/played-role.js";
import { allStartable } from "../../src/compiler/startable.js";
import { openapiOf } from "../../src/gateway/openapi.js";
import { project } from "../project/support.js";
import { hurried, playAtRandom } from "./random-programs.js";
import { compiled } from "./support.js";

const validator = new Validator();

describe.each(readdirSync("specs").filter((name) => name.endsWith(".psc")))("%s", (file) => {
  const spec = hurried(readFileSync(`specs/${file}`, "utf8"));

  test("every role has a valid OpenAPI 3.1 document", async () => {
    for (const protocol of allStartable(compiled(spec)))
      for (const { name } of protocol.roles) {
        const document = openapiOf(playedRole(compiled(spec), name, protocol.name), name.length % 2 === 0);
        expect(await validator.validate(JSON.parse(JSON.stringify(document)))).toEqual({ valid: true });
        expect(validator.version).toBe("3.1");
      }
  });

  test("programs that choose at random play it through gateways, some of which have a store", async () => {
    let count = 0;
    const optionsOf = () => (count++ % 2 === 0 ? {} : { store: join(project({}), "a.db") });
    expect(Object.keys(await playAtRandom(spec, 1, optionsOf)).length).toBeGreaterThan(0);
  });
});
