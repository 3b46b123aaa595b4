// model.py with a real gateway and the desk's role, and no pages.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { outside } from "psc-lang/runtime";
import { expect, onTestFinished } from "vitest";
import { chat } from "../../examples/support-chat/desk/chat.js";
import { SupportChat } from "../../generated/support-chat.js";
import { network } from "../gateway/support.js";
import { succeeds, testsNeeding } from "../network/support.js";
import { project } from "../project/support.js";
import { soon } from "./chat.js";

const withPython = testsNeeding("python3", succeeds("python3", "-V"), Boolean(process.env.PSC_REQUIRE_ALL));

withPython("the model sends its token, and if it raises an error the visitor is put in line at once", async () => {
  const { gateway, agent } = network();
  const token = "0123456789abcdef";
  const { url } = await gateway("support-chat", "Model", "model", { token });
  const cwd = project({
    "model.py": readFileSync("examples/support-chat/model.py", "utf8"),
    "script.py": 'def answer(turns):\n    yield "Well"\n    raise RuntimeError("over quota")\n',
  });
  const model = spawn("python3", ["model.py", url], { cwd, env: { ...process.env, PSC_GATEWAY_TOKEN: token } });
  onTestFinished(() => void model.kill());
  let errors = "";
  model.stderr.on("data", (text) => (errors += text));
  (await agent("desk")).serve(chat, { onAbandoned() {} });

  const heard: string[] = [];
  const visitor = SupportChat.Visitor({
    Start: ({ send }) => send.hello(),
    Idle: ({ send }) => send.ask({ text: "Why?" }),
    WithModel: outside,
    Answering: outside,
    Queued: outside,
    WithPerson: outside,
    Talking: outside,
    on: { token: ({ payload }) => heard.push(payload.text), queued: () => heard.push("(queued)") },
  });
  await (await agent("visitor")).begin(visitor, { roles: { Desk: "desk" } });
  await soon(() => heard.at(-1)).toBe("(queued)");
  await soon(() => errors).toContain("over quota");
  expect(heard).toEqual(["Well", "(queued)"]);
});
