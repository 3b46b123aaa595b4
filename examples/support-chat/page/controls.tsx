// The box to write in, and a button for each move that is open.
import { useRef, useState } from "react";

interface Props {
  /** Undefined while the protocol lets this side say nothing. */
  readonly say: ((payload: { text: string }) => Promise<void>) | undefined;
  readonly buttons: readonly { label: string; move: () => Promise<void> }[];
}

export function Controls({ say, buttons }: Props) {
  const [draft, setDraft] = useState("");
  const [problem, setProblem] = useState("");
  const box = useRef<HTMLTextAreaElement>(null);
  const text = draft.trim();

  function submit() {
    if (!say || !text) return;
    setDraft("");
    setProblem("");
    // A move can lose to another agent's. It has then not happened, so it is safe to make again.
    say({ text }).catch(() => {
      setDraft((since) => `${text} ${since}`.trim());
      setProblem("That was not sent. Please try again.");
    });
  }

  function press(move: () => Promise<void>) {
    // The button is about to go, and would take the focus with it.
    box.current?.focus();
    // If the move loses, the chat has gone on without it, and the page shows how.
    move().catch(() => {});
  }

  return (
    <footer>
      <div className="moves">
        {buttons.map(({ label, move }) => (
          <button key={label} type="button" onClick={() => press(move)}>
            {label}
          </button>
        ))}
      </div>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          box.current?.focus();
          submit();
        }}
      >
        <textarea
          ref={box}
          aria-label="Your message"
          placeholder="Write a message"
          enterKeyHint="send"
          rows={1}
          maxLength={2000}
          value={draft}
          onChange={(event) => setDraft(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            submit();
          }}
        />
        <button className="primary" disabled={!say}>
          Send
        </button>
      </form>
      <p className="problem" role="alert">
        {problem}
      </p>
    </footer>
  );
}
