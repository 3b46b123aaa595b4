// A PostgreSQL server on loopback with its default settings, for as long as a measurement runs.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { delimiter, join } from "node:path";
import { withFolder } from "./scratch.js";

const DEBIAN = "/usr/lib/postgresql";

function findPrograms(): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).toSorted((a, b) => Number(b) - Number(a)) : [];
  const usual = [...(process.env.PATH ?? "").split(delimiter), ...versions.map((one) => join(DEBIAN, one, "bin"))];
  const folders = process.env.POSTGRES_BIN ? [process.env.POSTGRES_BIN] : usual;
  const found = folders.find((folder) => ["initdb", "postgres"].every((name) => existsSync(join(folder, name))));
  if (found !== undefined) return found;
  throw new Error("this benchmark needs PostgreSQL: install it, or set POSTGRES_BIN to the folder that has initdb");
}

/** PostgreSQL refuses to run as root. */
function otherUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function withPostgres<T>(use: (url: string) => Promise<T>): Promise<T> {
  const [programs, user, password] = [findPrograms(), otherUser(), randomUUID()];
  return withFolder(async (cwd) => {
    if (user) chownSync(cwd, user.uid, user.gid);
    writeFileSync(join(cwd, "password"), password);
    const options = { ...user, cwd, env: { LC_ALL: "C" } };
    const setup = "-D data -U bench -E UTF8 -A scram-sha-256 --pwfile password";
    execFileSync(join(programs, "initdb"), setup.split(" "), { ...options, stdio: "pipe" });
    const port = await freePort();
    const flags = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", ""];
    const server = spawn(join(programs, "postgres"), flags, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    const exit = once(server, "exit");
    try {
      await new Promise<void>((resolve, reject) => {
        let log = "";
        server.stderr.on("data", (chunk) => (log += chunk).includes("ready to accept connections") && resolve());
        server.once("exit", () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
      });
      return await use(`postgresql://bench:${password}@127.0.0.1:${port}/postgres?sslmode=disable`);
    } finally {
      server.kill("SIGINT");
      await exit;
    }
  });
}
