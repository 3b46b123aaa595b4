// What an open conversation costs, with both of its agents in this process.
import { Polling } from "../../generated/polling.js";
import { BODY, times } from "./contender.js";
import { member, openAsker, openMembers } from "./ours.js";

function used(): number {
  if (!gc) throw new Error("run with --expose-gc");
  gc();
  gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** Bytes for each conversation, at both agents together. Each has played a round, and waits in a handler. */
export async function footprint(count: number, shared: string): Promise<number> {
  const setting = { members: 1, loss: 0, shared };
  const members = await openMembers(setting);
  for (const agent of members) agent.serve(member);
  const [agent, Members] = await openAsker(
    members.map(({ address }) => address),
    setting,
  );
  const waiting: (() => void)[] = [];
  let onAllOpen = (): void => {};
  const asker = Polling.Asker({
    question: ({ send }) => send.question({ body: new Uint8Array(BODY) }),
    Answered: ({ send }) =>
      new Promise((resolve) => {
        if (waiting.push(() => resolve(send.stop())) === count) onAllOpen();
      }),
  });
  const before = used();
  const outcomes = times(count, () => agent.start(asker, { roles: { Members } }));
  await new Promise<void>((resolve) => (onAllOpen = resolve));
  const bytes = (used() - before) / count;
  for (const stop of waiting) stop();
  await Promise.all(outcomes);
  await Promise.all([agent, ...members].map((one) => one.close()));
  return bytes;
}
