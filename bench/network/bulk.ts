// Bytes one way to one receiver. Here a "round" is a megabyte.
import { once } from "node:events";
import type { Contender } from "./contender.js";
import { openAsker, openMembers } from "./ours.js";
import { bound, HOST } from "./rivals.js";

const MEGABYTE = 1e6;
const DATAGRAM = 1200;
/** The receiver reports after this many datagrams, and the sender stays so few reports ahead that none is lost. */
const BURST = 64;
const BURSTS_AHEAD = 8;

export const bareBulk: Contender = {
  async answer() {
    const socket = await bound();
    let count = 0;
    socket.on("message", (_, { port }) => ++count % BURST === 0 && socket.send("", port, HOST));
    return [String(socket.address().port)];
  },
  async ask([address]) {
    const socket = await bound();
    const [datagram, port] = [Buffer.alloc(DATAGRAM), Number(address)];
    let ahead = 0;
    socket.on("message", () => ahead--);
    const keepWithin = async (bursts: number): Promise<void> => {
      for (let left = ahead; left > bursts; left = ahead)
        await once(socket, "message", { signal: AbortSignal.timeout(5000) });
    };
    return {
      async play(_, more) {
        let owed = 0;
        do {
          for (owed += MEGABYTE; owed > 0; owed -= BURST * DATAGRAM) {
            for (let count = 0; count < BURST; count++) socket.send(datagram, port, HOST);
            if (++ahead > BURSTS_AHEAD) await keepWithin(BURSTS_AHEAD / 2);
          }
        } while (more());
        await keepWithin(0);
      },
      close: () => socket.close(),
    };
  },
};

export function stream(chunkSize: number): Contender {
  return {
    async answer(setting) {
      const agents = await openMembers(setting);
      for (const agent of agents)
        agent.serveStream("bulk", async (chunks) => {
          for await (const { bytes } of chunks) if (bytes.length !== chunkSize) throw new Error("a chunk was cut");
        });
      return agents.map(({ address }) => address);
    },
    async ask(addresses, setting) {
      const [agent, to] = await openAsker(addresses, setting);
      const chunk = new Uint8Array(chunkSize);
      return {
        async play(_, more) {
          const out = agent.openStream("bulk", { to });
          let owed = 0;
          do for (owed += MEGABYTE; owed > 0; owed -= chunkSize) await out.write(chunk);
          while (more());
          await out.end();
        },
        close: () => agent.close(),
      };
    },
  };
}
