import { expect, test } from "vitest";
import { Answer } from "../../generated/model-answer.js";
import { Purchase } from "../../generated/purchase.js";
import { network } from "./support.js";

test("a program opens a conversation with agents that run generated code", async () => {
  const { gateway, agent } = network();
  (await agent("shop")).serve(Purchase.Seller({ quote: ({ send }) => send.quote({ price: 40 }) }));
  const ada = await gateway("purchase", "Buyer", "ada");
  const purchase = await ada.begin({ Seller: "shop", Advisor: "bob" });
  expect((await ada.get("/conversations")).body.conversations).toEqual([{ id: purchase.id, status: "open" }]);
  const first = await purchase.poll();
  expect(first).toMatchObject({ version: 1, events: [], moves: ["request"], final: null });

  expect((await purchase.move("request", { arguments: [{ item: "kettle" }], version: 1 })).status).toBe(200);
  const { version, events, moves } = await purchase.offers("accept");
  expect([events, moves]).toEqual([
    [{ from: "shop", message: "quote", payload: { price: 40 } }],
    ["ask", "accept", "reject"],
  ]);
  expect((await purchase.move("accept", { version })).status).toBe(200);
  expect(await purchase.end()).toMatchObject({ status: "ended", final: "Sold", moves: [], events, sent: 2 });
  expect((await ada.get("/conversations")).body.conversations).toEqual([]);
});

test("a program streams to generated code, with the version of each answer", async () => {
  const { gateway, agent } = network();
  const model = await gateway("model-answer", "Model", "model");
  const reader = Answer.Reader({
    init: () => new Array<string>(),
    Idle: ({ send }) => send.prompt({ turns: [], maxTokens: 99 }),
    Asked: ({ pass }) => pass(),
    Thinking: ({ pass }) => pass(),
    Writing: ({ pass }) => pass(),
    UsingTool: ({ send }) => send.cancel(),
    on: { token: ({ data, payload }) => data.push(payload.text) },
  });
  const outcome = (await agent("ada")).start(reader, { roles: { Model: "model" } });
  const answer = await model.next();
  let { version } = await answer.offers("token");
  const words = Array.from({ length: 50 }, (_, index) => `word${index}`);
  for (const text of words) ({ version } = (await answer.move("token", { arguments: [{ text }], version })).body);
  await answer.play("finish", { reason: "complete", usage: { inputTokens: 0, outputTokens: 50 } });
  expect(await outcome).toMatchObject({ final: "Finished", data: words });
});
