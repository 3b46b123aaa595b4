// What every platform runs: one purchase through a handle. The item is longer than a datagram.
import { type AgentOptions, createAgent, generateKey, outside } from "psc-lang/runtime";
import { PurchaseBuyer } from "../../../generated/purchase.js";

export async function buy(options: Omit<AgentOptions, "name">) {
  const agent = await createAgent({ name: "buyer", ...options });
  const role = PurchaseBuyer({ Start: outside, Quoted: outside, Advised: outside });
  const handle = await agent.begin(role, { roles: { Seller: "seller", Advisor: "advisor" } });
  await handle.send.request({ item: "kettle".repeat(1000) });
  let price: number | undefined;
  for await (const event of handle.events)
    if (event.message === "quote") {
      ({ price } = event.payload);
      await handle.send.reject();
    }
  const { final } = await handle.outcome;
  await agent.close();
  return { price, final, key: generateKey() };
}
