// The frame of a chat, with its title and the state of the connection.
import { useSyncExternalStore, type ReactNode } from "react";
import { connection } from "./connect.js";

const WARNINGS = {
  connected: "",
  reconnecting: "Connection lost. Reconnecting…",
  replaced: "Another tab has taken this one’s place.",
};

export function Panel({ title, detail, children }: { title: string; detail: string; children?: ReactNode }) {
  const status = useSyncExternalStore(connection.subscribe, connection.snapshot);
  return (
    <section className="panel" aria-label={title}>
      <header>
        <img src="/icon.svg" alt="" width="40" height="40" />
        <div>
          <h1>{title}</h1>
          <p>{detail}</p>
        </div>
      </header>
      <p className="warning" role="status">
        {WARNINGS[status]}
      </p>
      {children}
    </section>
  );
}
