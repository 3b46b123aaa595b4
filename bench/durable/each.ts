// What a hub writes for an `each`, as its members grow tenfold.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chosen, whole } from "../support.js";
import type { BiddersCommands } from "./bidders-process.js";
import type { HubCommands } from "./hub-process.js";
import { printResults, type Result } from "./result.js";
import { withScratch } from "./scratch.js";

const TARGET = 12;
const PACES = { trickle: "one at a time", burst: "all at once" };

function tender(members: number, trickle: boolean) {
  return withScratch(async (folder, processes) => {
    const hub = processes.start<HubCommands>(new URL("hub-process.mjs", import.meta.url));
    const bidders = processes.start<BiddersCommands>(new URL("bidders-process.mjs", import.meta.url));
    const bid = async (): Promise<void> => {
      await bidders.call("invited", members);
      if (!trickle) return bidders.call("bid", members);
      for (let count = 1; count <= members; count++) {
        await bidders.call("bid", 1);
        await hub.call("saved", count);
      }
    };
    const addresses = await bidders.call("open", members);
    const [written] = await Promise.all([hub.call("tender", join(folder, "hub.db"), addresses), bid()]);
    return written;
  });
}

export async function measureEach(column?: string): Promise<void> {
  if (!existsSync("/proc/self/io")) throw new Error("this benchmark needs Linux, for /proc/self/io");
  const results: Result[] = [];
  for (const [name, pace] of chosen(PACES, column)) {
    const [few, many] = [await tender(100, name === "trickle"), await tender(1000, name === "trickle")];
    const compare = (what: string, count: keyof typeof few): Result => {
      const ratio = many[count] / few[count];
      const result = { work: `${pace}: ${what}`, figure: whole(many[count]), against: whole(few[count]), ratio };
      return count === "commits" ? result : { ...result, target: [`at most ${TARGET}`, ratio <= TARGET] };
    };
    results.push(compare("bytes to files", "files"), compare("bytes of records", "records"));
    results.push(compare("commits", "commits"));
  }
  printResults("What a hub writes for the answers of 1,000 members, against 100", results);
}
