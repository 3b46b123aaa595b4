/// The mail transactions of an SMTP session, after RFC 5321.
/// The greeting that precedes EHLO is left out, since the client opens the conversation.
protocol Smtp(Client, Server) {
  message ehlo(domain: string)
  message mail(sender: string)
  message rcpt(recipient: string)
  message data
  message content(text: string)
  message rset
  message quit
  message ok
  message rejected(code: int(400..599), reason: string)
  message startInput
  message queued
  message bye

  initial state Connected {
    Client ehlo to Server then Server ok to Client -> Ready
  }
  state Ready {
    Client mail to Server -> CheckingSender
    Client quit to Server then Server bye to Client -> Closed
  }
  state CheckingSender {
    Server ok to Client -> NoRecipients
    Server rejected to Client -> Ready
  }
  /// DATA is not on offer until a recipient has been accepted.
  state NoRecipients {
    Client rcpt to Server -> CheckingFirst
    Client rset to Server then Server ok to Client -> Ready
  }
  state CheckingFirst {
    Server ok to Client -> Addressed
    Server rejected to Client -> NoRecipients
  }
  state Addressed {
    Client rcpt to Server -> CheckingNext
    Client data to Server then Server startInput to Client then Client content to Server -> Delivering
    Client rset to Server then Server ok to Client -> Ready
  }
  state CheckingNext {
    Server ok to Client -> Addressed
    Server rejected to Client -> Addressed
  }
  state Delivering {
    Server queued to Client -> Ready
    Server rejected to Client -> Ready
  }
  final Closed

  property NoMailWithoutRecipient: always (sent content implies once Addressed)
  property CanAlwaysClose: always possibly Closed
}
