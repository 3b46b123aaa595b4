// Playwright keeps each of its pages in the foreground, so this tab is driven over the DevTools protocol alone.
import { setTimeout as sleep } from "node:timers/promises";
import type { CDPSession } from "playwright-core";
import { expect, onTestFinished, vi } from "vitest";
import { inChromium, launchChromium, soon, startChat } from "./chat.js";

/** Longer than the 30 s of `silence`, after which a tab that does not answer has failed. */
const AWAY = 40_000;
vi.setConfig({ testTimeout: 120_000 });

async function bareTab(devtools: CDPSession, url: string) {
  const { targetId } = await devtools.send("Target.createTarget", { url });
  const { sessionId } = await devtools.send("Target.attachToTarget", { targetId });
  async function run(expression: string): Promise<unknown> {
    const reply = new Promise<string>((resolve) =>
      devtools.once("Target.receivedMessageFromTarget", ({ message }) => resolve(message)),
    );
    const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params: { expression } });
    await devtools.send("Target.sendMessageToTarget", { sessionId, message });
    return JSON.parse(await reply).result?.result.value;
  }
  return {
    run,
    show: () => devtools.send("Target.activateTarget", { targetId }),
    log: () => run(`document.querySelector("[role=log]").textContent`),
    async say(text: string) {
      await soon(() => run(`document.querySelector("form button").disabled`)).toBe(false);
      await run(`document.querySelector("textarea").focus(), document.execCommand("insertText", false, "${text}")`);
      await run(`document.querySelector("form button").click()`);
    },
  };
}

inChromium("a tab in the background, whose timers Chromium runs once a minute, is not taken for dead", async () => {
  const [chat, browser] = await Promise.all([
    startChat(),
    launchChromium({
      ignoreDefaultArgs: ["--disable-background-timer-throttling", "--disable-renderer-backgrounding"],
      // Chromium first waits a minute or more. This shortens the wait, but only for a page that is hidden as it loads.
      args: ["--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/1"],
    }),
  ]);
  onTestFinished(async () => {
    await Promise.all([browser.close(), chat.ctrlC()]);
  });
  const devtools = await browser.newBrowserCDPSession();
  await devtools.send("Fetch.enable", { patterns: [{ urlPattern: "*/name*" }] });
  const heldUp = new Promise<{ requestId: string }>((resolve) => devtools.once("Fetch.requestPaused", resolve));
  const tab = await bareTab(devtools, chat.url);
  const { requestId } = await heldUp;
  await devtools.send("Target.createTarget", { url: "about:blank" });
  await soon(() => tab.run("document.visibilityState")).toBe("hidden");
  await devtools.send("Fetch.continueRequest", { requestId });
  await tab.say("Hello");
  await tab.run("globalThis.ticks = 0, setInterval(() => ticks++, 100)");
  await soon(tab.log).toContain("or ask for a person.");
  await sleep(AWAY);

  // In front there would be 400, and 40 at the lesser slowing of once a second.
  expect(await tab.run("ticks")).toBeLessThan(15);
  await tab.show();
  await tab.say("Back");
  await soon(tab.log).toContain("no answer to “Back”");
  expect(chat.lines.filter((line) => /^desk: (?!ready)/.test(line))).toEqual([]);
});
