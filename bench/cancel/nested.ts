// A cancel of calls that are nested among three agents.
import { Greet, Level, Nested, Stream } from "./generated/cancel.js";
import { Cue, never, ROUND_TRIP, Stage, type Delays } from "./stage.js";

export interface Nesting {
  readonly depth: number;
  /** The innermost call streams a token every millisecond. */
  readonly streams?: boolean;
  /** It writes to an agent that is no member yet, this many round trips after the client's choice, or before it. */
  readonly greetsAt?: number;
  /** No two agents have a link before the conversation needs it. */
  readonly unlinked?: boolean;
}

/** Round trips from the innermost call to the client's choice, in which the stream gets under way. */
const LEAD = 8;
const ROLES = { Keeper: "keeper", First: "first", Second: "second", Third: "third", Stranger: "stranger" };

export async function cancelNested(nesting: Nesting): Promise<Delays> {
  const stage = new Stage();
  try {
    const play = await cast(stage);
    if (!nesting.unlinked) for (const depth of [1, 2, 3]) await play({ depth, greetsAt: -LEAD });
    return await play(nesting);
  } finally {
    await stage.close();
  }
}

async function cast(stage: Stage): Promise<(nesting: Nesting) => Promise<Delays>> {
  const runOf = ({ depth, streams = false, greetsAt }: Nesting) => {
    const bottom = new Cue();
    const greeting = greetsAt === undefined ? never() : bottom.given.then(() => stage.sleep(LEAD + greetsAt));
    return { depth, streams, bottom, greeting, levels: 0, greeted: false };
  };
  let run = runOf({ depth: 0 });

  const calls = {
    "Level.Leader": Level.Leader({
      Choosing: ({ send }) => (++run.levels < run.depth ? send.deeper() : send.bottom()),
      Returning: never,
      sent: { bottom: () => run.bottom.give() },
    }),
    "Stream.Writer": Stream.Writer({
      Writing: async ({ send }) => {
        await (run.streams ? stage.sleep(1 / ROUND_TRIP) : never());
        return send.token({ text: "word" });
      },
    }),
    "Greet.Host": Greet.Host({
      Greeting: async ({ send }) => {
        await run.greeting;
        return send.hello();
      },
      sent: { hello: () => (run.greeted = true) },
    }),
  };
  (await stage.open("keeper")).serve(
    Nested.Keeper({ Beginning: ({ send }) => send.begin(), on: { cancel: stage.take } }),
  );
  (await stage.open("first")).serve(Nested.First({ Reporting: never, calls, end: stage.ending("first") }));
  (await stage.open("second")).serve(Nested.Second({ calls, end: stage.ending("second") }));
  (await stage.open("third")).serve(Nested.Third({ calls, end: stage.ending("third") }));
  (await stage.open("stranger")).serve(
    Nested.Stranger({ calls: { "Greet.Guest": Greet.Guest({ Greeted: never }) }, end: stage.ending("stranger") }),
  );
  const client = await stage.open("client");
  const impatient = Nested.Client({
    Idle: ({ send }) => send.start(),
    Running: async ({ send }) => {
      await run.bottom.given;
      await stage.sleep(LEAD);
      stage.choose();
      return send.cancel();
    },
    end: stage.ending("client"),
  });

  return async (nesting) => {
    run = runOf(nesting);
    await client.start(impatient, { roles: ROLES });
    await stage.sleep(LEAD);
    return stage.delays(["client", "first", "second", "third", ...(run.greeted ? ["stranger"] : [])]);
  };
}

/** The worst of the moments at which a first contact can cross the cancel. */
export async function worstOfFirstContacts(nesting: Nesting): Promise<Delays> {
  const all: Delays[] = [];
  for (let greetsAt = -3; greetsAt <= 1.5; greetsAt += 1 / 4) all.push(await cancelNested({ ...nesting, greetsAt }));
  return { taken: Math.max(...all.map(({ taken }) => taken)), marked: Math.max(...all.map(({ marked }) => marked)) };
}
