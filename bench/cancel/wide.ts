// A cancel of an `each`, in which every member is thinking.
import { Greet, Wide } from "./generated/cancel.js";
import { Cue, never, Stage, type Delays } from "./stage.js";

/** Of all agents together, from the client's choice until the network is quiet. */
export interface Cost extends Delays {
  readonly cpuMilliseconds: number;
  readonly datagrams: number;
}

/** Round trips that are ample for the last acknowledgements, and too few for a probe. */
const QUIET = 10;

/** Gives one cost for each of several conversations among the same agents. */
export async function cancelWide(size: number, conversations: number): Promise<Cost[]> {
  const stage = new Stage();
  const { counters } = stage.network;
  const Members = Array.from({ length: size }, (_, index) => `m${index}`);
  let [greeted, allGreeted] = [0, new Cue()];
  let before = { cpu: process.cpuUsage(), datagrams: 0 };

  const guest = Greet.Guest({ Greeted: never, on: { hello: () => ++greeted === size && allGreeted.give() } });
  for (const name of Members)
    (await stage.open(name)).serve(Wide.Members({ calls: { "Greet.Guest": guest }, end: stage.ending(name) }));
  const host = Greet.Host({ Greeting: ({ send }) => send.hello() });
  (await stage.open("keeper")).serve(Wide.Keeper({ calls: { "Greet.Host": host }, on: { cancel: stage.take } }));
  const client = await stage.open("client");
  const impatient = Wide.Client({
    Idle: ({ send }) => send.start(),
    Running: async ({ send }) => {
      await allGreeted.given;
      await stage.sleep(QUIET);
      before = { cpu: process.cpuUsage(), datagrams: counters.sent };
      stage.choose();
      return send.cancel();
    },
    end: stage.ending("client"),
  });

  const costs: Cost[] = [];
  while (costs.length < conversations) {
    [greeted, allGreeted] = [0, new Cue()];
    await client.start(impatient, { roles: { Keeper: "keeper", Members } });
    await stage.sleep(QUIET);
    const { user, system } = process.cpuUsage(before.cpu);
    const [cpuMilliseconds, datagrams] = [(user + system) / 1000, counters.sent - before.datagrams];
    costs.push({ ...stage.delays(["client", ...Members]), cpuMilliseconds, datagrams });
  }
  await stage.close();
  return costs;
}
