import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile, diagram, explain, inspect } from "../../src/index.js";
import { parse } from "../../src/syntax/parse.js";
import { inChromium, show } from "./browser.js";

const of = (text: string, path = "a.psc") => compile({ path, text: text.replace(/^ *property .*/gm, "") });
const spec = (name: string) => of(readFileSync(`specs/${name}`, "utf8"));
const wordsIn = (svg: string) =>
  new Set([...svg.matchAll(/<text[^>]*>([^<]*)/g)].flatMap(([, text]) => text!.match(/\w+/g) ?? []));

test.each(readdirSync("specs").filter((name) => name.endsWith(".psc")))(
  "%s shows every state and message",
  async (name) => {
    const compilation = spec(name);
    const { protocols, messages } = parse(compilation.sources[0]!).file;
    const names = [
      ...messages,
      ...protocols.flatMap((one) => [one, ...one.states, ...one.finals, ...one.messages]),
    ].map((one) => one.name.text);
    const drawn = wordsIn(await diagram(compilation));
    expect(names.filter((one) => !drawn.has(one))).toEqual([]);
    for (const { name: role } of protocols[0]!.roles)
      expect(await diagram(compilation, { role: role.text, format: "dot" })).toMatch(/[!?] \w+ (to|from)/);
  },
);

test("a role's chart has only what it sees, and a private state its agents", async () => {
  const purchase = spec("purchase.psc");
  expect(await diagram(purchase, { format: "dot" })).toContain('label="Consulting {Buyer, Advisor}"');
  const seller = await diagram(purchase, { role: "Seller", format: "mermaid" });
  expect(seller).toMatch(/^stateDiagram-v2\n[^]*\? request from Buyer[^]*! quote to Buyer/);
  expect(seller).not.toContain("advice");
  await expect(diagram(purchase, { role: "Thief" })).rejects.toThrow("Purchase.Buyer");
});

test("both charts say which messages stream", async () => {
  const answer = spec("model-answer.psc");
  expect(await diagram(answer, { format: "dot" })).toContain("Answer {Reader, Model} streams thought, token");
  const reader = await diagram(answer, { role: "Reader", format: "dot" });
  expect(reader).toContain("? stream token from Model");
  expect(reader).toContain("? finish from Model");
});

const example = (name: string) => of(readFileSync(`test/conformance/notices/ok--${name}.psc`, "utf8"));
const faintIn = (svg: string) =>
  Array.from(svg.matchAll(/font-style="italic"[^>]*>([^<]*)/g), ([, text]) => text!.replaceAll("&#160;", " ").trim());

test("notices are faint, in the joint chart and in a role's", async () => {
  const hire = example("into-and-out-of-a-call");
  expect(faintIn(await diagram(hire)).sort()).toEqual(["+ notice to Expert", "after: Client notice to Accounts"]);
  expect(faintIn(await diagram(hire, { role: "Client" }))).toEqual(["! notice 1 to Expert", "! notice 1 to Accounts"]);
  expect(await diagram(hire, { role: "Accounts", format: "dot" })).toMatch(/\? notice 1 from Client.*style=dashed/);
  expect(await diagram(example("notice-beside-a-message"), { role: "Courier", format: "mermaid" })).toContain(
    "? fetch from Buyer<br><i>? notice 1 from Buyer</i>",
  );
  expect(await diagram(example("before-and-after-an-each"), { format: "mermaid" })).toMatch(
    /<i>before.*to Homes<\/i><br>each home.*<i>after.*to Office<\/i>/,
  );
});

test("a guard beside a notice stays text", async () => {
  const guarded = of(`message m protocol P(A, B, G[1..]) with notices {
    initial state S { when count(G) < 2: A m to G then B m to A -> Done; otherwise: A m to B -> Done } final Done }`);
  expect(await diagram(guarded)).toMatch(/count\(G\) &lt; 2[^]*\+ notice to B/);
});

test("a callee with several variants is drawn once, and goes by its written name", async () => {
  const shared = of(`message m message n
    protocol Top(A, B, C) {
      initial state S { call One(A, B, C) { _ -> T } } state T { A n to {B, C} -> U } state U { call Two(A, B, C) } final Done
    }
    subprotocol One(A, B, C) with notices { initial state S { call Pass(A, B, C) } final Done }
    subprotocol Two(A, B, C) with notices {
      initial state S { call Pass(A, B, C) { _ -> T } } state T { B m to A -> Done } final Done
    }
    subprotocol Pass(X, Y, Z) { initial state S { X m to Y then Z m to X -> Done } final Done }`);
  expect(inspect(shared).protocols.map(({ name }) => name)).toEqual(["Top", "One", "Two", "Pass"]);
  const page = await diagram(shared, { format: "html" });
  expect(page.match(/<figure>/g)).toHaveLength(4);
  expect(page).not.toContain("Pass$");
  expect(await diagram(shared, { role: "Pass.Z", format: "dot" })).toContain("! m to X");
});

const interrupted = () => of(readFileSync("test/conformance/interrupts/ok--warehouse-dies.psc", "utf8"));

test("regions, keepers, interrupts and marks are named, in the joint chart and in a role's", async () => {
  const order = interrupted();
  const joint = await diagram(order, { format: "dot" });
  expect(joint).toMatch(/label="Fulfilling\\nkept by Shop" style="rounded,filled,dashed"/);
  expect(joint).toMatch(/interrupt when failed\(Warehouse\): *\\n *Shop sorry to Customer.*ltail=cluster/);
  expect(await diagram(order, { format: "mermaid" })).toContain("interrupt<br>Customer cancel to Shop");
  const shop = await diagram(order, { role: "Shop", format: "mermaid" });
  expect(shop).toContain("anywhere in Fulfilling<br>as its keeper");
  expect(shop).toContain("when failed(Warehouse)#58;<br>! sorry to Customer");
  const warehouse = await diagram(order, { role: "Warehouse", format: "dot" });
  const call = /(\w+) \[.*call Pack.Store/.exec(warehouse)![1];
  expect(warehouse).toMatch(new RegExp(`${call} -> .*mark: Fulfilling interrupted`));
  expect(warehouse).toContain("mark: Fulfilling over");
});

test("a finding is marked on its transition", async () => {
  const blind = of(explain("blind").failing);
  expect(await diagram(blind, { format: "dot" })).toMatch(/Courier parcel to Buyer *\\nerror: blind".*color="#c62828"/);
  expect(await diagram(blind, { format: "mermaid" })).toContain("Courier parcel to Buyer<br>error#58; blind");
});

test("the picture in the README is current", async () => {
  await expect(await diagram(spec("voting.psc"), { protocol: "Motion" })).toMatchFileSnapshot("../../docs/motion.svg");
});

inChromium("a reader steps into and out of calls, and sees what each role has seen", async () => {
  const page = await show(await diagram(spec("clarification.psc"), { format: "html" }));
  const texts = (selector: string) => page.locator(selector).allTextContents();
  await page.click("#step");
  await page.click("#choices button:has-text('Debtor ask')");
  expect(await texts("#stack li")).toEqual([
    "Clarification(Asker, Answerer) in Asked",
    "Reply(Answerer, Asker) in Clarifying",
    "Reply(Asker, Answerer) in Owing",
  ]);
  expect((await texts(".current")).map((text) => /\w+/.exec(text)![0]).sort()).toEqual([
    "Asked",
    "Clarifying",
    "Owing",
  ]);
  await page.click("#out");
  expect(await texts("#stack li")).toHaveLength(2);
  expect(await texts("#views section:first-child li")).toEqual([
    "sends ask to Answerer",
    "gets ask from Answerer",
    "sends answer to Answerer",
  ]);
  await page.keyboard.press("ArrowLeft");
  expect(await texts("#run li")).toHaveLength(2);
  await page.click("#restart");
  await page.click("#over");
  expect(await texts("#status")).toEqual(["The run is complete."]);
});

inChromium("an agent is shown nothing that is private to others", async () => {
  const page = await show(await diagram(spec("purchase.psc"), { format: "html" }));
  for (const text of ["request", "quote", "ask", "advice"]) await page.click(`#choices button:has-text(' ${text} ')`);
  expect(await page.locator("#views section:has(h3:text('Seller')) li").allTextContents()).toEqual([
    "gets request from Buyer",
    "sends quote to Buyer",
  ]);
});

inChromium("hostile comments, names and paths stay text", async () => {
  const text = `" ' */ </script><script>throw 1</script> <img src=x onerror=alert(1)> --> ]]> &lt; %0A {{script}} $& \u0001 \\`;
  const source = `import { x } from ${JSON.stringify(text)}\n/// ${text}\nprotocol 名前(A, direction) { message end\n/// ${text}\ninitial state node { /// ${text}\nA end /* ${text.replace("*/", "")} */ to direction -> graph } final graph }`;
  for (const compilation of [of(source, text), of(source.replace(/.*/, ""), text)]) {
    const page = await show(await diagram(compilation, { format: "html" }));
    expect([await page.locator("script").count(), await page.locator("img").count()]).toEqual([2, 0]);
    const svg = await show(await diagram(compilation), "image/svg+xml");
    expect(await svg.locator("parsererror, script, img").count()).toBe(0);
    expect(await svg.locator("a").first().getAttribute("xlink:title")).toContain(
      text.slice(0, text.indexOf(" \u0001")),
    );
  }
});

inChromium("a reader steps through a notice of its own", async () => {
  const page = await show(await diagram(example("into-and-out-of-a-call"), { format: "html" }));
  for (let step = 0; step < 5; step++) await page.click("#step");
  expect(await page.locator("#status").textContent()).toBe("The run is complete.");
  expect(await page.locator("#views section:has(h3:text('Accounts')) li").allTextContents()).toEqual([
    "gets notice 1 from Client",
    "sends invoice to Client",
  ]);
});

inChromium("a reader interrupts a call, and sees who gets a mark; plain steps interrupt nothing", async () => {
  const page = await show(await diagram(interrupted(), { format: "html" }));
  const seenBy = (agent: string) => page.locator(`#views section:has(h3:text('${agent}')) li`).allTextContents();
  for (let step = 0; step < 4; step++) await page.click("#step");
  await page.click("#out");
  expect(await page.locator("#stack li").textContent()).toContain("in Shipping (region Fulfilling, kept by Shop)");
  await page.click("#back");
  await page.click("#choices button:has-text('when failed')");
  expect((await seenBy("Bank")).at(-1)).toBe("gets the mark that Fulfilling is interrupted");
  expect((await seenBy("Warehouse")).at(-1)).toBe("is dropped");
  expect(await seenBy("Courier")).toEqual([]);
});
