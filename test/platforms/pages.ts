// Bundles a page, and opens it in Chromium under a strict content security policy.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as esbuild from "esbuild";
import { type Browser, chromium } from "playwright-core";
import * as vite from "vite";
import { afterAll, expect, onTestFinished } from "vitest";
import { CHROMIUM } from "../network/support.js";
import { httpServer, PROGRAMS } from "./support.js";

/** Not localhost, so that the page is no secure context. Chromium takes it for loopback, and resolves no other name. */
const HOST = "shop.test";
const POLICY = "default-src 'none'; script-src 'self'; connect-src ws://127.0.0.1:*; img-src data:";
const HTML = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/page.js"></script>';

/** Each writes page.js and its chunks, with no polyfill, and gives its warnings. */
export const bundlers = {
  async esbuild(root: string, outdir: string): Promise<string[]> {
    const entryPoints = [join(root, PROGRAMS, "page.ts")];
    const options = { entryPoints, outdir, bundle: true, splitting: true, minify: true };
    const { warnings } = await esbuild.build({ ...options, format: "esm", platform: "browser", logLevel: "silent" });
    return warnings.map(({ text }) => text);
  },
  async vite(root: string, outDir: string): Promise<string[]> {
    const warnings: string[] = [];
    const warn = (text: string) => void warnings.push(text);
    const customLogger = { ...vite.createLogger("silent"), warn, warnOnce: warn };
    const rolldownOptions = { input: join(root, PROGRAMS, "page.ts"), output: { entryFileNames: "page.js" } };
    await vite.build({ root, configFile: false, logLevel: "warn", customLogger, build: { outDir, rolldownOptions } });
    return warnings;
  },
};

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** A page that may neither throw nor break the policy. `psc` in it is what programs/page.ts leaves. */
export async function openPage(folder: string) {
  const { port } = await httpServer(({ url = "" }, response) => {
    const path = join(folder, url);
    if (url === "/")
      response.writeHead(200, { "content-type": "text/html", "content-security-policy": POLICY }).end(HTML);
    else if (!existsSync(path)) response.writeHead(404).end();
    else response.writeHead(200, { "content-type": "text/javascript" }).end(readFileSync(path));
  });
  const args = [`--host-resolver-rules=MAP ${HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`];
  const page = await (await (browser ??= chromium.launch({ executablePath: CHROMIUM, args }))).newPage();
  const faults: string[] = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  await page.exposeFunction("reportViolation", (directive: string) => faults.push(directive));
  await page.addInitScript(
    'addEventListener("securitypolicyviolation", (event) => reportViolation(event.violatedDirective))',
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  const origin = `http://${HOST}:${port}`;
  await page.goto(origin);
  expect(await page.evaluate("[isSecureContext, typeof psc]")).toEqual([false, "object"]);
  /**
   * The body of an async function, as text, since vitest rewrites the functions of a test. It runs in a later task,
   * because the debugger's own call is exempt from the policy.
   */
  const run = (body: string, given: unknown = {}): Promise<any> =>
    page.evaluate(
      `(async (given) => { await new Promise((go) => setTimeout(go)); ${body} })(${JSON.stringify(given)})`,
    );
  return { origin, run, violations: faults };
}
