// The specifications that follow a published protocol do what their sources say.
import { driveRole } from "psc-lang/testing";
import { describe, expect, test } from "vitest";
import { Dhcp } from "../../generated/dhcp.js";
import { ToolCall } from "../../generated/mcp-tool-call.js";
import { AuthorizationCode } from "../../generated/oauth-code.js";
import { Smtp } from "../../generated/smtp.js";

const messages = (drive) => drive.sent().map(({ message }) => message);

describe("SMTP", () => {
  /** Gives the replies to the commands and to a QUIT after them. The server refuses `refused`, the first time. */
  async function replies(commands: string[], refused?: string) {
    const answer = (reply) => (prompt) => {
      if (prompt.event.message !== refused) return prompt.send[reply]();
      refused = undefined;
      return prompt.send.rejected({ code: 554, reason: "no" });
    };
    const server = Smtp.Server({
      ok: answer("ok"),
      CheckingDomain: answer("ok"),
      CheckingSender: answer("ok"),
      CheckingFirst: answer("ok"),
      CheckingNext: answer("ok"),
      CheckingData: answer("startInput"),
      Delivering: answer("queued"),
      bye: answer("bye"),
    });
    const payloads = {
      ehlo: [{ domain: "d" }],
      mail: [{ sender: "s" }],
      rcpt: [{ recipient: "r" }],
      content: [{ text: "t" }],
    };
    const drive = await driveRole(Smtp, server);
    try {
      for (const command of [...commands, "quit"]) await drive.as("Client")[command](...(payloads[command] ?? []));
      expect((await drive.outcome()).final).toBe("Closed");
      return messages(drive).join(" ");
    } finally {
      await drive.close();
    }
  }
  const turns = [[], ["ehlo"], ["ehlo", "mail"], ["ehlo", "mail", "rcpt"]].map((commands) => ({ commands }));

  test.each(turns)("QUIT may follow $commands (RFC 5321, 4.1.1.10)", async ({ commands }) => {
    expect(await replies(commands)).toBe(`${"ok ".repeat(commands.length)}bye`);
  });

  test.each(turns)("RSET may follow $commands (4.1.1.5)", async ({ commands }) => {
    expect(await replies([...commands, "rset"])).toBe(`${"ok ".repeat(commands.length + 1)}bye`);
  });

  test("RSET does not stand for EHLO (4.1.4)", async () => {
    await expect(replies(["rset", "mail"])).rejects.toThrow(/mail/);
  });

  test("EHLO can be refused (4.1.4)", async () => {
    expect(await replies(["ehlo", "ehlo"], "ehlo")).toBe("rejected ok bye");
  });

  test("DATA can be refused, and then no text may follow (3.3)", async () => {
    const commands = ["ehlo", "mail", "rcpt", "data"];
    expect(await replies([...commands, "data", "content"], "data")).toBe("ok ok ok rejected startInput queued bye");
    await expect(replies([...commands, "content"], "data")).rejects.toThrow(/content/);
  });
});

describe("DHCP", () => {
  const address = "10.0.0.1";
  async function requested() {
    const client = Dhcp.Client({
      discover: ({ send }) => send.discover(),
      requestAndNotChosen: ({ groups, send }) => send.requestAndNotChosen({ address }, groups.Offering[0]!.agent),
      Bound: ({ pass }) => pass(),
      renew: ({ send }) => send.renew({ address }),
    });
    const drive = await driveRole(Dhcp, client, { sizes: { Servers: 1 } });
    await drive.as("Servers").offer({ address });
    return drive;
  }

  test("an unanswered request is given up after a minute (RFC 2131, 3.1)", async () => {
    const drive = await requested();
    await drive.advance(59_000);
    expect(messages(drive)).not.toContain("timeout");
    await drive.advance(2000);
    expect(messages(drive)).toEqual(["timeout"]);
    expect((await drive.outcome()).final).toBe("Unanswered");
  });

  test("a lease whose renewal is unanswered expires (4.4.5)", async () => {
    const drive = await requested();
    await drive.as("Servers").ack({ address, seconds: 3600 });
    await drive.advance(3_599_000);
    expect(messages(drive).at(-1)).toBe("renew");
    await drive.advance(2000);
    expect(messages(drive)).toEqual(["timeout"]);
    expect((await drive.outcome()).final).toBe("Expired");
  });
});

describe("OAuth", () => {
  const [iss, state] = ["https://as.example", "s"];
  const request = { clientId: "c", redirectUri: "https://c.example", scope: "read", state, codeChallenge: "x" };
  async function authorizing() {
    const { clientId, redirectUri } = request;
    const client = AuthorizationCode.Client({
      Start: ({ send }) => send.open({ request }),
      CalledBack: ({ last, send }) => send.exchange({ code: last.code, clientId, redirectUri, codeVerifier: "v" }),
      CalledBackWithError: ({ last, send }) => (last.iss === iss ? send.believe() : send.discard()),
      fetch: ({ last, send }) => send.fetch({ accessToken: `${last.tokenType} ${last.accessToken}`, path: "/" }),
    });
    const drive = await driveRole(AuthorizationCode, client);
    await drive.as("Browser").authorize({ request });
    return drive;
  }
  async function exchanging() {
    const drive = await authorizing();
    for (const role of ["AuthServer", "Browser"] as const) await drive.as(role).code({ code: "k", state, iss });
    return drive;
  }

  test.each([
    [iss, "Denied"],
    ["https://other.example", "Failed"],
  ])("an error from %s ends in %s (RFC 9207, 2.4)", async (iss, final) => {
    const drive = await authorizing();
    for (const role of ["AuthServer", "Browser"] as const)
      await drive.as(role).error({ error: "access_denied", state, iss });
    expect((await drive.outcome()).final).toBe(final);
  });

  test("the exchange repeats the client and its redirect URI, and can fail in several ways (RFC 6749, 4.1.3, 5.2)", async () => {
    const drive = await exchanging();
    expect(drive.sent().at(-1)?.payload).toMatchObject({ clientId: "c", redirectUri: request.redirectUri });
    await drive.as("AuthServer").tokenError({ error: "invalid_client" });
    expect((await drive.outcome()).final).toBe("Failed");
  });

  test("a token has a type, and need not have a lifetime (5.1)", async () => {
    const drive = await exchanging();
    await drive.as("AuthServer").token({ accessToken: "t", tokenType: "Bearer" });
    expect(drive.sent().at(-1)?.payload).toMatchObject({ accessToken: "Bearer t" });
    await drive.close();
  });
});

describe("MCP", () => {
  async function called() {
    const client = ToolCall.Client({
      call: ({ send }) => send.call({ name: "clock" }),
      Running: ({ pass }) => pass(),
      Eliciting: ({ pass }) => pass(),
      cancelledAndShow: ({ send }) => send.cancelledAndShow({}, { summary: "no progress" }),
      cancelledAndTooLong: ({ send }) => send.cancelledAndTooLong({}),
      form: ({ last, send }) => send.form(last),
      show: ({ send }) => send.show({ summary: "over" }),
      accept: ({ last, send }) => send.accept(last),
      decline: ({ send }) => send.decline(),
      cancel: ({ send }) => send.cancel(),
    });
    const drive = await driveRole(ToolCall, client);
    await drive.as("User").ask({ request: "the time" });
    return drive;
  }
  const elicit = (drive) => drive.as("Server").elicit({ message: "where?", requestedSchema: {} });
  const busy = {
    progress: (drive) => drive.as("Server").progress({ progress: 1 }),
    forms: (drive) => elicit(drive).then(() => drive.as("User").decline()),
    "a form that stays open": (drive, round) => round === 0 && elicit(drive),
  };

  test.each(Object.entries(busy))("a call ends after ten minutes, despite %s", async (_, act) => {
    const drive = await called();
    for (let round = 0; round < 13; round++) {
      await drive.advance(45_000);
      await act(drive, round);
    }
    expect(messages(drive)).not.toContain("cancelled");
    await drive.advance(16_000);
    expect(messages(drive).sort()).toEqual(["cancelled", "tooLong"]);
    expect((await drive.outcome()).final).toBe("Cancelled");
  });

  test("a call with no progress ends after one", async () => {
    const drive = await called();
    await drive.advance(61_000);
    expect(messages(drive).sort()).toEqual(["call", "cancelled", "show"]);
    await drive.close();
  });

  test("a result needs only its content", async () => {
    const drive = await called();
    await drive.as("Server").result({ content: [] });
    expect((await drive.outcome()).final).toBe("Done");
  });
});
