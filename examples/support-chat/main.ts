// A support chat in the browser, with a durable desk and a model in Python: npm run chat
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bundlePages } from "./bundle-pages.js";
import { endAll, freeTcpPort, freeUdpPort, launch } from "./programs.js";

const folder = mkdtempSync(join(tmpdir(), "support-chat-"));
const [gatewayPort, modelPort, deskPort] = await Promise.all([freeTcpPort(), freeUdpPort(), freeUdpPort()]);
const settings = {
  PORT: process.env.PORT ?? "3000",
  UDP_PORT: deskPort,
  MODEL: `127.0.0.1:${modelPort}`,
  STAFF_KEY: randomUUID(),
  STORE: join(folder, "desk.db"),
  PAGES: join(folder, "pages"),
};

async function startModel(): Promise<void> {
  const role = "../../specs/support-chat.psc --role Model --name model";
  const ports = `--listen ${gatewayPort} --udp ${modelPort} --peer desk=127.0.0.1:${deskPort}`;
  await launch(process.execPath, ["../../dist/cli.js", "gateway", ...role.split(" "), ...ports.split(" ")]);
  await launch("python3", ["-B", "-u", "model.py", `http://127.0.0.1:${gatewayPort}`]);
}

const startDesk = () => launch(process.execPath, ["--import", "tsx", "desk/main.ts"], settings);

async function run(): Promise<never> {
  await Promise.all([bundlePages(settings.PAGES), startModel()]);
  let desk = await startDesk();
  console.log(`
  Chat as a visitor:   http://127.0.0.1:${settings.PORT}/
  Answer as a person:  http://127.0.0.1:${settings.PORT}/staff?key=${settings.STAFF_KEY}

  Kill the desk in the middle of an answer, and it comes back. Ctrl-C stops everything.
`);
  for (;;) {
    await once(desk, "close");
    await sleep(1000);
    desk = await startDesk();
  }
}

const stopped = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve).on("SIGHUP", resolve));
await Promise.race([run(), stopped]).catch((error: unknown) => {
  console.error(String(error));
  process.exitCode = 1;
});
await endAll();
rmSync(folder, { recursive: true });
process.exit();
