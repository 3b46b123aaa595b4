// The messages of a chat. React puts each into the page as text, whatever it holds.
import { useSyncExternalStore } from "react";
import type { Transcript } from "./transcript.js";

const NAMES = { visitor: "Visitor", model: "Assistant", person: "Support team" };

export function Log({ transcript, me }: { transcript: Transcript; me: "visitor" | "person" }) {
  const entries = useSyncExternalStore(transcript.subscribe, transcript.snapshot);
  return (
    <div className="log" role="log" aria-label="Messages" tabIndex={0}>
      <div>
        {entries.map(({ speaker, text, growing }, index) =>
          speaker === "note" ? (
            <p key={index} className="note">
              {text}
            </p>
          ) : (
            // A screen reader gets an answer once and whole, and not word by word.
            <div key={index} className={`turn ${speaker === me ? "mine" : speaker}`} aria-busy={growing} aria-atomic>
              <span>{speaker === me ? "You" : NAMES[speaker]}</span>
              <p dir="auto">{text}</p>
            </div>
          ),
        )}
      </div>
    </div>
  );
}
