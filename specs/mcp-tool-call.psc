/// One Model Context Protocol tool call (revision 2025-11-25) with progress, form elicitation and cancellation.
/// Left out: initialization; the user's consent to the call; tasks, sampling, logging and URL elicitation; and
/// whatever the server may send while the user fills in a form. The durations are this file's own.
protocol ToolCall(User, Client, Server) {
  message ask(request: string)
  message call(name: string, arguments?: json)
  message progress(progress: float, total?: float, message?: string)
  message elicit(message: string, requestedSchema: json)
  message form(message: string, requestedSchema: json)
  message accept(content: json)
  message decline
  /// The form was closed without a choice.
  message cancel
  message result(content: json, structuredContent?: json, isError?: bool)
  message error(code: int, message: string)
  message cancelled(reason?: string)
  /// Tells the user how the call ended.
  message show(summary: string)
  /// Tells the user that the call has reached its longest time.
  message tooLong

  initial state Start {
    User ask to Client then Client call to Server -> Calling
  }
  /// A call has a longest time, whatever its progress.
  state Calling {
    // Its event differs from that of the shorter timer, which would otherwise replace it.
    after 10m: Client cancelled to Server and tooLong to User -> Cancelled

    /// Progress restarts the shorter timer.
    initial state Running {
      Server progress to Client -> Running
      Server elicit to Client then Client form to User -> Eliciting
      Server result to Client then Client show to User -> Done
      Server error to Client then Client show to User -> Failed
      Client cancelled to Server and show to User -> Cancelled
      after 60s: Client cancelled to Server and show to User -> Cancelled
    }
    state Eliciting {
      User accept to Client then Client accept to Server -> Running
      User decline to Client then Client decline to Server -> Running
      User cancel to Client then Client cancel to Server -> Running
      Client cancelled to Server and show to User -> Cancelled
    }
  }
  final Done, Failed, Cancelled

  property OneEnding: always not (sent result and sent cancelled)
}
