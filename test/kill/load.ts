// The customer's demand: orders without a pause, and after a restart what a caller who got no answer would do.
import { ofType, type Data, type Ledger } from "./ledger.js";

const LANES = 24;

type Start = (key: string) => Promise<{ final: string; data: Data }>;

export function placeOrders(ledger: Ledger, start: Start, more: () => boolean): void {
  const entries = ledger.read();
  const asked = ofType(entries, "asked").map(({ key }) => key);
  const answered = new Set(ofType(entries, "answered").map((entry) => entry.asked));
  const begun = new Set(ofType(entries, "effect").map(({ key }) => key));

  const ask = (key: string): Promise<void> =>
    start(key).then(
      ({ final, data }) => ledger.append({ type: "answered", asked: key, final, ...data }),
      (error: unknown) => ledger.append({ type: "trouble", detail: `the start of ${key} rejected: ${String(error)}` }),
    );

  // Half of those that are known to have begun are left to `resume`. Some that have ended are asked for again.
  const unanswered = asked.filter((key, index) => !answered.has(key) && !(begun.has(key) && index % 2 === 0));
  const again = [...unanswered, ...[...answered].slice(-3)];
  let count = asked.length;
  const lane = async (): Promise<void> => {
    for (let key = again.shift(); key !== undefined; key = again.shift()) await ask(key);
    while (more()) {
      const key = `order-${count++}`;
      ledger.append({ type: "asked", key });
      await ask(key);
    }
  };
  for (let index = 0; index < LANES; index++) void lane();
}
