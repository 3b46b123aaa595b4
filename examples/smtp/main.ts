// Delivers mail into mailbox files in a temporary folder.
import { appendFile, mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent, udp } from "psc-lang/runtime";
import { Smtp, type SmtpServerHandlers } from "../../generated/smtp.js";

type Letter = { sender: string; recipients: string[]; text: string };
const folder = await mkdtemp(join(tmpdir(), "mail-"));
const users = new Set(["ada@example.org", "bob@example.org"]);

const checkRecipient: SmtpServerHandlers<Letter>["CheckingNext"] = ({ last, send }) =>
  users.has(last.recipient) ? send.ok() : send.rejected({ code: 550, reason: `no mailbox ${last.recipient}` });

const server = Smtp.Server({
  init: (): Letter => ({ sender: "", recipients: [], text: "" }),
  CheckingDomain: ({ send }) => send.ok(),
  ok: ({ send }) => send.ok(),
  CheckingSender: ({ last, send }) =>
    last.sender.includes("@") ? send.ok() : send.rejected({ code: 553, reason: `bad sender ${last.sender}` }),
  CheckingFirst: checkRecipient,
  CheckingNext: checkRecipient,
  CheckingData: ({ send }) => send.startInput(),
  // The reply promises delivery, so the files are written before it.
  Delivering: async ({ data, last, send }) => {
    for (const user of data.recipients) await appendFile(join(folder, user), `${data.sender}: ${last.text}\n`);
    return send.queued();
  },
  bye: ({ send }) => send.bye(),
  on: {
    mail: ({ data, payload }) => Object.assign(data, { sender: payload.sender, recipients: [] }),
    rcpt: ({ data, payload }) => users.has(payload.recipient) && data.recipients.push(payload.recipient),
  },
});

const outbox: Letter[] = [
  { sender: "eve@example.com", recipients: ["ada@example.org", "cy@example.org", "bob@example.org"], text: "Lunch?" },
  { sender: "nobody", recipients: ["ada@example.org"], text: "Guess who." },
  { sender: "eve@example.com", recipients: ["dee@example.org"], text: "Still there?" },
  { sender: "fay@example.com", recipients: ["bob@example.org"], text: "Thanks." },
];

const client = Smtp.Client({
  init: (): Letter => ({ sender: "", recipients: [], text: "" }),
  Connected: ({ send }) => send.ehlo({ domain: "example.com" }),
  Ready: ({ send }) => (outbox[0] ? send.mail({ sender: outbox[0].sender }) : send.quit()),
  NoRecipients: ({ data, send }) => (data.recipients[0] ? send.rcpt({ recipient: data.recipients[0] }) : send.rset()),
  Addressed: ({ data, send }) => (data.recipients[0] ? send.rcpt({ recipient: data.recipients[0] }) : send.data()),
  content: ({ data, send }) => send.content({ text: data.text }),
  sent: {
    mail: ({ data }) => Object.assign(data, outbox.shift()),
    rcpt: ({ data }) => data.recipients.shift(),
    rset: () => console.log("RSET"),
  },
  on: { rejected: ({ payload }) => console.log(payload.code, payload.reason) },
});

const mx = await createAgent({ name: "mx", transport: udp() });
const relay = await createAgent({ name: "relay", transport: udp({ peers: { mx: mx.address } }) });
try {
  await Promise.all([mx.join(server), relay.start(client, { roles: { Server: "mx" } })]);
  for (const user of (await readdir(folder)).sort()) {
    console.log(`[${user}]\n${(await readFile(join(folder, user), "utf8")).trimEnd()}`);
  }
} finally {
  await Promise.all([relay.close(), mx.close(), rm(folder, { recursive: true })]);
}
