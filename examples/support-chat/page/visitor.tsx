// The visitor's page. Each choice is left to `outside`, and so to the handle, whose open moves are the buttons.
import { outside, type Handle } from "psc-lang/runtime";
import { useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import { SupportChatVisitor, type SupportChatVisitorShape } from "../../../generated/support-chat.js";
import { connect } from "./connect.js";
import { Controls } from "./controls.js";
import { Log } from "./log.js";
import { Panel } from "./panel.js";
import { Transcript } from "./transcript.js";

const LABELS = { stop: "Stop", askForPerson: "Talk to a person", leave: "End chat" };
const ENDINGS = {
  Left: "You ended the chat.",
  Resolved: "The support team has closed this chat.",
  "(dropped)": "You were away for too long, so the chat has ended.",
};

const visitor = SupportChatVisitor<Transcript>({
  Start: ({ send }) => send.hello(),
  WithModel: outside,
  Idle: outside,
  Answering: outside,
  Queued: outside,
  WithPerson: outside,
  Talking: outside,
  on: {
    welcome: ({ data }) => data.add({ speaker: "model", text: "Hello! Ask me about your order, or about returns." }),
    said: ({ data, payload }) => data.add(payload.turn),
    token: ({ data, payload }) => data.grow(payload.text),
    finish: ({ data }) => data.finish(),
    stopped: ({ data }) => data.note("You stopped the answer."),
    queued: ({ data }) => data.note("Waiting for a person…"),
    joined: ({ data }) => data.note("A person has joined, and can read this chat."),
  },
  end: ({ data, final }) => data.note(final ? ENDINGS[final] : "Sorry, this chat has been cut off."),
});

function Chat({ handle, transcript }: { handle: Handle<SupportChatVisitorShape>; transcript: Transcript }) {
  const { status, moves } = useSyncExternalStore(handle.subscribe, handle.snapshot);
  const buttons = (["askForPerson", "leave", "stop"] as const)
    .filter((move) => moves.includes(move))
    .map((move) => ({ label: LABELS[move], move: handle.send[move] }));
  return (
    <Panel title="Support" detail="The assistant is a scripted stand-in.">
      <Log transcript={transcript} me="visitor" />
      {status === "open" ? (
        <Controls say={moves.includes("ask") ? handle.send.ask : undefined} buttons={buttons} />
      ) : (
        <Again label="Start a new chat" />
      )}
    </Panel>
  );
}

const Again = ({ label }: { label: string }) => (
  <footer>
    <button className="primary" autoFocus onClick={() => location.reload()}>
      {label}
    </button>
  </footer>
);

const root = createRoot(document.body.appendChild(document.createElement("main")));
try {
  const agent = await connect();
  const transcript = new Transcript();
  const handle = await agent.begin(visitor, { roles: { Desk: "desk" }, input: transcript });
  root.render(<Chat handle={handle} transcript={transcript} />);
} catch (error) {
  console.error(error);
  root.render(
    <Panel title="Support" detail="We cannot be reached just now.">
      <Again label="Try again" />
    </Panel>,
  );
}
