// Two hosts on a veth pair, whose kernels drop packets. The namespaces have no names, so they end with their processes.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { afterAll, expect, test } from "vitest";
import { expected } from "./poll.js";
import { bundled, env, finish, killAll, launch, node, succeeds, testsNeeding } from "./support.js";

const VETH = "ip link add name near type veth peer name far";
const LOSS = `nft 'add table inet t; add chain inet t in { type filter hook input priority 0; };
  add rule inet t in meta l4proto udp numgen random mod 100 < 20 counter drop'`;
const ISOLATED = ["--user", "--map-root-user", "--net"];

const withNamespaces = testsNeeding(
  "network namespaces, iproute2 and nftables",
  succeeds("unshare", ...ISOLATED, "sh", "-c", `${VETH} && ${LOSS}`),
);

afterAll(killAll);

const enter = (pid: number) => ["nsenter", `--target=${pid}`, "--user", "--net", "--preserve-credentials"];

function shell(pid: number, script: string): string {
  const [command = "", ...args] = enter(pid);
  return execFileSync(command, [...args, "sh", "-ec", script], { env, encoding: "utf8" });
}

/** A process that holds a new namespace until it is killed, or its input closes. */
async function host(...[command = "", ...args]: string[]): Promise<number> {
  const child = launch(command, ...args, "sh", "-c", "echo ready; exec cat");
  await once(child.stdout, "data");
  return child.pid!;
}

const program = (name: string, address: string, port: number, play: string, peers = {}) =>
  bundled(`import { createAgent, udp } from "psc-lang/runtime";
    import { answer, ask } from "./test/network/poll.js";
    const transport = udp(${JSON.stringify({ host: address, port, peers, insecure: true })});
    const agent = await createAgent({ name: "${name}", transport });
    console.log(JSON.stringify(await ${play}));
    await agent.close();`);

withNamespaces("conversations finish between two hosts that each drop a fifth of the packets", async () => {
  const near = await host("unshare", ...ISOLATED);
  const far = await host(...enter(near), "unshare", "--net");
  shell(near, `${VETH} netns ${far}; ip addr add 192.0.2.1/24 dev near; ip link set near up; ${LOSS}`);
  shell(far, `ip addr add 192.0.2.2/24 dev far; ip link set far up; ${LOSS}`);

  const peers = { one: "192.0.2.2:7001", two: "192.0.2.2:7002" };
  const runs = await Promise.all([
    finish(node(program("one", "192.0.2.2", 7001, "answer(agent)"), ...enter(far))),
    finish(node(program("two", "192.0.2.2", 7002, "answer(agent)"), ...enter(far))),
    finish(node(program("asker", "192.0.2.1", 7000, 'ask(agent, ["one", "two"])', peers), ...enter(near))),
  ]);
  expect(runs).toMatchObject(runs.map(() => ({ status: 0, stderr: "" })));
  expect(runs.flatMap(({ stdout }) => JSON.parse(stdout))).toEqual(expected(4));
  for (const pid of [near, far])
    expect(Number(/counter packets (\d+)/.exec(shell(pid, "nft list ruleset"))?.[1])).toBeGreaterThan(20);
});

test("the same programs finish on loopback", async () => {
  const code = bundled(`import { createAgent, udp } from "psc-lang/runtime";
    import { answer, ask } from "./test/network/poll.js";
    const one = await createAgent({ name: "one", transport: udp() });
    const asker = await createAgent({ name: "asker", transport: udp({ peers: { one: one.address } }) });
    console.log(JSON.stringify((await Promise.all([answer(one), ask(asker, ["one"])])).flat()));
    await Promise.all([one.close(), asker.close()]);`);
  expect(JSON.parse((await finish(node(code))).stdout)).toEqual(expected(2));
});
