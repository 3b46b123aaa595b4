// The tests share one running chat, and the last stops it.
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from "vitest";
import { proxyTo } from "../network/proxy.js";
import { inChromium, launchChromium, ready, soon, startChat, type Chat } from "./chat.js";
import { openTab } from "./tab.js";

const RETURNS =
  "You can return anything within 30 days, as long as it is unused. Pack it in its box, stick on the label " +
  "that came with it, and leave it at any post office. We refund the card that you paid with on the day that " +
  "the parcel reaches us, and your bank may take up to five more days to show it.";
const noAnswer = (question: string) =>
  `I am only a script, and have no answer to “${question}”. Try me on orders or returns, or ask for a person.`;
const JOINED = "A person has joined, and can read this chat.";
/** Chromium itself logs each attempt to connect that fails. */
const REFUSED = /^WebSocket connection to .* failed/;

let chat: Chat;
let browser: Browser;
let before = 0;
const printed = () => chat.lines.slice(before);
const resumeModel = () => void process.kill(chat.pid("model"), "SIGCONT");

beforeAll(async () => {
  if (ready) [chat, browser] = await Promise.all([startChat(), launchChromium()]);
});
beforeEach(() => void (before = chat?.lines.length));
afterAll(() => Promise.all([browser?.close(), chat?.ctrlC()]));

/** Someone with cookies of their own. */
async function newUser() {
  const user = await browser.newContext();
  user.setDefaultTimeout(20_000);
  onTestFinished(() => user.close());
  return user;
}
const visit = async (url = chat.url, expectedError?: RegExp) => openTab(await newUser(), url, expectedError);

inChromium("a visitor gets an answer, stops another, and ends up with a person", async () => {
  const visitor = await visit();
  await soon(visitor.buttons).toEqual(["Talk to a person", "End chat", "Send"]);
  await visitor.say("How do returns work?");
  await soon(visitor.buttons).toEqual(["Talk to a person", "End chat", "Stop"]);
  expect(await visitor.answer()).toBe(RETURNS);

  await visitor.say("And a refund?");
  await visitor.hearWords(2);
  // The model is held up until the next question, and so wakes with a word of the old answer in hand.
  process.kill(chat.pid("model"), "SIGSTOP");
  onTestFinished(resumeModel);
  await visitor.press("Stop");
  await soon(visitor.last).toBe("You stopped the answer.");
  const part = (await visitor.texts()).at(-2)!;
  expect([RETURNS.startsWith(part), part.length < RETURNS.length]).toEqual([true, true]);

  // The box has the focus.
  await soon(visitor.buttons).toContain("Send");
  await visitor.page.keyboard.type("Why?\n");
  await soon(visitor.last).toBe("Why?");
  resumeModel();
  await soon(printed).toContain("model: stopped writing");
  expect(await visitor.answer()).toBe(noAnswer("Why?"));

  await visitor.press("Talk to a person");
  await soon(visitor.last).toBe("Waiting for a person…");
  await soon(visitor.buttons).toEqual(["End chat"]);
  const person = await visit(chat.staffUrl);
  await soon(visitor.last).toBe(JOINED);
  await soon(person.texts).toEqual([
    "How do returns work?",
    RETURNS,
    "And a refund?",
    part,
    "Why?",
    noAnswer("Why?"),
    "The visitor was passed to you.",
  ]);
  await person.say("How can I help?");
  await soon(visitor.last).toBe("How can I help?");
  await visitor.say("Thanks, all clear.");
  await soon(person.last).toBe("Thanks, all clear.");
  await person.press("Close chat");
  await soon(visitor.last).toBe("The support team has closed this chat.");
  await soon(visitor.buttons).toEqual(["Start a new chat"]);
  await soon(printed).toContain("desk: a chat has ended as Resolved");
});

inChromium("a connection that drops in mid-answer loses no word, and repeats none", async () => {
  const proxy = await proxyTo(chat.port);
  const visitor = await visit(`http://127.0.0.1:${proxy.port}/`, REFUSED);
  let connections = 0;
  visitor.page.on("websocket", () => connections++);
  await visitor.say("How do returns work?");
  connections = 0;
  for (let drop = 0; drop < 2; drop++) {
    await visitor.hearWords(3);
    proxy.lose();
    await soon(() => proxy.lost).toBeGreaterThan(0);
    proxy.cut();
  }
  expect(await visitor.answer()).toBe(RETURNS);
  expect(connections).toBeGreaterThanOrEqual(2);
  expect(await visitor.status()).toBe("");
});

inChromium("a desk that is killed in mid-answer comes back with its chats, and with the people in line", async () => {
  const [visitor, person] = [await visit(chat.url, REFUSED), await visit(chat.staffUrl, REFUSED)];
  await visitor.say("How do returns work?");
  await visitor.hearWords(10);
  process.kill(chat.pid("desk"), "SIGKILL");
  await soon(visitor.status).toBe("Connection lost. Reconnecting…");
  expect((await visitor.last()).length).toBeLessThan(RETURNS.length);
  expect(await visitor.answer()).toBe(RETURNS);
  expect(await visitor.status()).toBe("");
  await visitor.press("Talk to a person");
  await soon(person.texts).toEqual(["How do returns work?", RETURNS, "The visitor was passed to you."]);
  await person.press("Close chat");
  await soon(printed).toContain("desk: a chat has ended as Resolved");
});

inChromium("a tab that is closed in mid-answer ends its chat, and stops the model", async () => {
  const visitor = await visit();
  await visitor.say("How do returns work?");
  await visitor.hearWords(3);
  await visitor.page.close();
  await soon(printed).toContain("model: stopped writing");
  await soon(printed).toContain("desk: a chat has ended as VisitorGone");
});

inChromium("two tabs of one user chat side by side, and one outlives the other", async () => {
  const user = await newUser();
  const [first, second] = [await openTab(user, chat.url), await openTab(user, chat.url)];
  await Promise.all([first.say("One"), second.say("Two")]);
  expect(await Promise.all([first.answer(), second.answer()])).toEqual([noAnswer("One"), noAnswer("Two")]);
  await first.page.close();
  await soon(printed).toContain("desk: a chat has ended as VisitorGone");
  await second.press("End chat");
  await soon(printed).toContain("desk: a chat has ended as Left");
});

inChromium("HTML stays text for the visitor, from the model and for the person, under a strict policy", async () => {
  const html = `<img src=x onerror=alert(1)><b>bold</b></p><script>alert(2)</script>&amp;`;
  const [visitor, person] = [await visit(), await visit(chat.staffUrl)];
  await visitor.say(html);
  expect(await visitor.answer()).toBe(noAnswer(html));
  await visitor.press("Talk to a person");
  await person.say(html);
  await soon(async () => (await visitor.texts()).filter((text) => text === html)).toHaveLength(2);
  await soon(person.texts).toEqual([html, noAnswer(html), "The visitor was passed to you.", html]);
  for (const { page, headers } of [visitor, person]) {
    expect(await page.getByRole("log").locator("img, b, script").count()).toBe(0);
    expect(headers?.["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';(?!.*unsafe)/);
  }
  // A violation would have been noticed, as this one is.
  await visitor.page.evaluate(`document.body.setAttribute("style", "color: red")`);
  await soon(() => visitor.errors).toEqual([expect.stringContaining("Content Security Policy")]);
  visitor.errors.length = 0;
});

inChromium("a visitor whose person closes the tab goes to the next, who can read what was said", async () => {
  const [visitor, first] = [await visit(), await visit(chat.staffUrl)];
  await visitor.press("Talk to a person");
  await first.say("One moment.");
  await soon(visitor.last).toBe("One moment.");
  await first.page.close();
  await soon(visitor.last).toBe("Waiting for a person…");
  const second = await visit(chat.staffUrl);
  await soon(second.texts).toEqual(["One moment.", "The visitor was passed to you."]);
  await visitor.page.close();
  await soon(second.last).toBe("The visitor has left.");
});

inChromium("a second tab with the same name replaces the first", async () => {
  const user = await newUser();
  await user.addInitScript(`crypto.randomUUID = () => "same"`);
  const first = await openTab(user, chat.url);
  await first.say("How do returns work?");
  await first.hearWords(2);
  const second = await openTab(user, chat.url);
  await soon(first.status).toBe("Another tab has taken this one’s place.");
  await soon(first.buttons).toEqual(["Start a new chat"]);
  await soon(printed).toContain("model: stopped writing");
  await second.say("Two");
  expect(await second.answer()).toBe(noAnswer("Two"));
});

inChromium("the staff's page puts nobody on duty without the key", async () => {
  const stranger = await visit(`${chat.url}staff?key=wrong`, /refused|admitted/);
  await stranger.page.getByText("You are not on duty.").waitFor();
});

inChromium("Ctrl-C stops every process, and none has reported an error", async () => {
  expect(await chat.ctrlC()).toBe(0);
  expect(chat.errors()).toBe("");
  await expect(fetch(chat.url)).rejects.toThrow();
});
