// A tab of the chat, used as a person would. It may log no error, which is also how Chromium reports a CSP violation.
import type { BrowserContext } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { soon } from "./chat.js";

export type Tab = Awaited<ReturnType<typeof openTab>>;

export async function openTab(user: BrowserContext, url: string, expectedError?: RegExp) {
  const page = await user.newPage();
  const errors: string[] = [];
  page.on("pageerror", ({ message }) => errors.push(message));
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type()) && !expectedError?.test(message.text()))
      errors.push(message.text());
  });
  onTestFinished(() => expect(errors).toEqual([]));
  const response = await page.goto(url);
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const texts = () => page.getByRole("log").locator("p").allTextContents();
  const last = async () => (await texts()).at(-1) ?? "";
  return {
    page,
    errors,
    headers: response?.headers(),
    texts,
    last,
    status: () => page.getByRole("status").textContent(),
    buttons: () => page.locator("button:enabled").allTextContents(),
    press: (name: string) => button(name).click(),
    async say(text: string) {
      await page.getByRole("textbox", { name: "Your message" }).fill(text);
      await button("Send").click();
    },
    /** Waits until the answer that is being written has grown by some words. */
    async hearWords(count: number) {
      const words = async () => (await page.locator("[aria-busy=true] p").allTextContents()).join().split(" ").length;
      await soon(words).toBeGreaterThanOrEqual((await words()) + count);
    },
    /** Waits for the end of the answer that is being written, and gives it. */
    async answer() {
      await page.locator(".turn.mine + .turn.model[aria-busy=false]:last-child").waitFor();
      return last();
    },
  };
}
