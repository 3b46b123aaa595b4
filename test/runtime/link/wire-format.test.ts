import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { Writer } from "../../../src/runtime/bytes.js";
import { encodePayload } from "../../../src/runtime/payload/codec.js";
import { memoryNetwork } from "../../../src/runtime/transports/memory.js";
import { join } from "./harness.js";

const page = readFileSync(new URL("../../../docs/wire-format.md", import.meta.url), "utf8");
const vector = (name: string) => page.split(`hex ${name}\n`)[1]!.split("\n")[0]!.replaceAll(" ", "");
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

it("sends the hello that the manual shows", async () => {
  const sent: string[] = [];
  const network = memoryNetwork({ tap: ({ bytes }) => sent.push(hex(bytes)) });
  const socket = await network.open("a");
  const draws = ["010203040506", "0a0b0c0d0e0f"];
  socket.random = (bytes) => bytes.set(Buffer.from(draws.shift()!, "hex"));
  (await join({ open: async () => socket }, "a")).send("b", "first");
  await network.sleep(1);
  expect(sent).toEqual([vector("hello")]);
});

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
