import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { Writer } from "../../../src/runtime/bytes.js";
import { encodePayload } from "../../../src/runtime/payload/codec.js";

const page = readFileSync(new URL("../../../docs/wire-format.md", import.meta.url), "utf8");
const vector = (name: string) => page.split(`hex ${name}\n`)[1]!.split("\n")[0]!.replaceAll(" ", "");
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

it("writes the payload that the manual shows", () => {
  const fields = [
    { name: "item", type: "string" },
    { name: "note", type: "string", optional: true },
    { name: "change", type: "int", optional: true },
    { name: "tags", type: "json" },
  ] as const;
  const writer = new Writer();
  encodePayload({ fields }, { item: "tea", change: -70, tags: [true] }, writer, "order");
  expect(hex(writer.view())).toBe(vector("payload"));
});
