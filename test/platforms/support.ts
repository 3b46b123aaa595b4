// A project that has the built package installed, and the seller in Node that its programs buy from.
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type AgentKey, createAgent, generateKey, type Transport } from "psc-lang/runtime";
import { afterAll, expect, onTestFinished } from "vitest";
import { PurchaseSeller } from "../../generated/purchase.js";
import { keyPairOf, publicText } from "../../src/runtime/security/keys.js";

export const PROGRAMS = "test/platforms/programs";

/** Outside the checkout, whose tsconfig.json would lead a bundler to the sources. It lasts for the test file. */
export function installed(): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "psc-platform-")));
  afterAll(() => rmSync(root, { recursive: true }));
  for (const path of [PROGRAMS, "generated/purchase.ts"]) cpSync(path, join(root, path), { recursive: true });
  writeFileSync(join(root, "package.json"), '{ "type": "module", "dependencies": { "psc-lang": "*" } }');
  mkdirSync(join(root, "node_modules"));
  symlinkSync(resolve("."), join(root, "node_modules/psc-lang"), "junction");
  return root;
}

const keys = { buyer: generateKey(), seller: generateKey() };
const roster = { buyer: { publicKey: keys.buyer.publicKey }, seller: { publicKey: keys.seller.publicKey } };

export const keysOf = (name: keyof typeof keys, keyed: boolean) => (keyed ? { key: keys[name], roster } : {});

/** Its price is the length of the item's name. */
export async function seller(transport: Transport, keyed: boolean) {
  const agent = await createAgent({ name: "seller", transport, ...keysOf("seller", keyed) });
  onTestFinished(() => agent.close());
  agent.serve(PurchaseSeller({ quote: ({ event, send }) => send.quote({ price: event.payload.item.length }) }));
  return agent;
}

/** The key that the buyer has made must be a pair to Node too. */
export function expectPurchase({ key, ...rest }: { key: AgentKey }): void {
  expect(rest).toEqual({ price: 6000, final: "Declined" });
  expect(key.publicKey).toBe(publicText(keyPairOf(key.secretKey)!.publicKey));
}

export async function httpServer(listener?: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, port: (server.address() as AddressInfo).port };
}
