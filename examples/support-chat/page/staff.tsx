// The page of a person who answers. It stands in line at the desk, and shows each chat that it is handed.
import { outside, type Handle } from "psc-lang/runtime";
import { useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import { NextVisitorPerson, SupportChatPerson, type SupportChatPersonShape } from "../../../generated/support-chat.js";
import { connect } from "./connect.js";
import { Controls } from "./controls.js";
import { Log } from "./log.js";
import { Panel } from "./panel.js";
import { Store } from "./store.js";
import { Transcript } from "./transcript.js";

interface Assignment {
  readonly number: number;
  readonly handle: Handle<SupportChatPersonShape>;
  readonly transcript: Transcript;
}

const ENDINGS = {
  Resolved: "You closed the chat.",
  Left: "The visitor has left.",
  VisitorGone: "The visitor has left.",
  "Left|VisitorGone": "The visitor has left.",
  "(dropped)": "You were away for too long, so the chat has ended.",
};

const assignments = new Store<readonly Assignment[]>([]);
let count = 0;

function Chat({ assignment }: { assignment: Assignment }) {
  const { number, handle, transcript } = assignment;
  const { status, moves } = useSyncExternalStore(handle.subscribe, handle.snapshot);
  const buttons = moves.includes("leave") ? [{ label: "Close chat", move: handle.send.leave }] : [];
  const remove = () => assignments.set(assignments.snapshot().filter((other) => other !== assignment));
  return (
    <Panel title={`Visitor ${number}`} detail="Handed over by the assistant.">
      <Log transcript={transcript} me="person" />
      {status === "open" ? (
        <Controls say={moves.includes("reply") ? handle.send.reply : undefined} buttons={buttons} />
      ) : (
        <footer>
          <button className="primary" onClick={remove}>
            Done
          </button>
        </footer>
      )}
    </Panel>
  );
}

function Chats({ inLine }: { inLine: boolean }) {
  const all = useSyncExternalStore(assignments.subscribe, assignments.snapshot);
  return (
    <>
      {all.map((assignment) => (
        <Chat key={assignment.number} assignment={assignment} />
      ))}
      {(all.length === 0 || !inLine) && (
        <Panel title="Support desk" detail={inLine ? "You are on duty." : "You are not on duty."}>
          <p className="empty">
            {inLine
              ? "Nobody is waiting. A visitor who asks for a person will appear here."
              : "To be handed visitors, open the staff’s link again."}
          </p>
        </Panel>
      )}
    </>
  );
}

const root = createRoot(document.body.appendChild(document.createElement("main")));
try {
  const agent = await connect();
  const person = SupportChatPerson({
    init: () => new Transcript(),
    WithPerson: outside,
    Talking: outside,
    on: {
      handover: async ({ data, payload, conversation }) => {
        data.add(...payload.turns, { speaker: "note", text: "The visitor was passed to you." });
        const handle: Assignment["handle"] = await agent.attach(person, conversation.id);
        assignments.set([...assignments.snapshot(), { number: ++count, handle, transcript: data }]);
      },
      said: ({ data, payload }) => data.add(payload.turn),
    },
    end: ({ data, final }) => data.note(final ? ENDINGS[final] : "This chat has been cut off."),
  });
  agent.serve(person);
  root.render(<Chats inLine />);
  const ready = NextVisitorPerson({ Start: ({ send }) => send.ready() });
  for (;;) await agent.start(ready, { roles: { Desk: "desk" } });
} catch (error) {
  console.error(error);
  root.render(<Chats inLine={false} />);
}
