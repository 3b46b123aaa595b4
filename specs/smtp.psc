/// The mail transactions of an SMTP session, after RFC 5321.
/// Left out: the greeting, since the client opens the conversation; HELO, a second EHLO, NOOP, HELP, VRFY and EXPN;
/// extensions; commands out of sequence; timeouts; and the reply 421, with which a server shuts down.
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

  /// The client's turn. QUIT and RSET may come at any time, except while a reply or the mail's text is owed.
  initial state Commanding {
    Client quit to Server then Server bye to Client -> Closed
    Client rset to Server then Server ok to Client -> Ready

    initial state Connected {
      Client ehlo to Server -> CheckingDomain
      Client rset to Server then Server ok to Client -> Connected
    }
    state Ready {
      Client mail to Server -> CheckingSender
    }
    /// DATA is not on offer until a recipient has been accepted.
    state NoRecipients {
      Client rcpt to Server -> CheckingFirst
    }
    state Addressed {
      Client rcpt to Server -> CheckingNext
      Client data to Server -> CheckingData
    }
  }
  state CheckingDomain {
    Server ok to Client -> Ready
    Server rejected to Client -> Connected
  }
  state CheckingSender {
    Server ok to Client -> NoRecipients
    Server rejected to Client -> Ready
  }
  state CheckingFirst {
    Server ok to Client -> Addressed
    Server rejected to Client -> NoRecipients
  }
  state CheckingNext {
    Server ok to Client -> Addressed
    Server rejected to Client -> Addressed
  }
  /// A refusal leaves the transaction open.
  state CheckingData {
    Server startInput to Client then Client content to Server -> Delivering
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
