import { existsSync } from "node:fs";
import { chromium, type Browser } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { CHROMIUM, testsNeeding } from "../network/support.js";

let browser: Promise<Browser> | undefined;

const declare = testsNeeding("Chromium", existsSync(CHROMIUM), Boolean(process.env.PSC_REQUIRE_ALL));

/** Test files share this module, so each must close the browser, and leave the next to launch its own. */
export function inChromium(name: string, body: () => Promise<void>): void {
  declare(name, body);
  afterAll(async () => {
    const open = browser;
    browser = undefined;
    await (await open)?.close();
  });
}

/** A page that may neither throw nor fetch. */
export async function show(body: string, contentType = "text/html") {
  const page = await (await (browser ??= chromium.launch({ executablePath: CHROMIUM }))).newPage();
  const faults: string[] = [];
  const home = "http://localhost/";
  page.on("pageerror", ({ message }) => faults.push(message));
  await page.route("**", (route) => {
    if (route.request().url() === home) return route.fulfill({ body, contentType });
    faults.push(route.request().url());
    return route.abort();
  });
  onTestFinished(() => expect(faults).toEqual([]));
  await page.goto(home);
  return page;
}
