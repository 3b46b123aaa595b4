// A visitor chats with a model, and can stop its answer or ask for a person. examples/support-chat runs it.
// A web page can reach only its own server, so every message is from the desk or to it.

type Text = string(1..2000)
type Turn = { speaker: "visitor" | "model" | "person", text: string }

protocol SupportChat(Visitor, Desk, late Model, late Person) {
  message hello
  message welcome
  message open
  message ask(text: Text)
  /// The desk has put this turn on record. Pages show these, so that all show one order.
  message said(turn: Turn)
  message prompt(turns: Turn[1..])
  /// A piece of the model's answer.
  message token(text: Text)
  /// The model may send its next piece.
  message more
  message finish
  message stop
  message stopped
  message askForPerson
  message queued
  message handover(turns: Turn[])
  message joined
  message reply(text: Text)
  message leave
  message close

  initial state Start {
    Visitor hello to Desk then Desk welcome to Visitor and open to new Model -> WithModel
  }
  state WithModel with Desk {
    interrupt Visitor askForPerson to Desk -> Releasing
    interrupt Visitor leave to Desk then Desk close to Model -> Left
    interrupt when failed(Visitor): Desk close to Model -> VisitorGone
    interrupt when failed(Model): Desk queued to Visitor -> Queued
    initial state Idle {
      Visitor ask to Desk then Desk said to Visitor and prompt to Model -> Answering
    }
    state Answering with Desk {
      interrupt Visitor stop to Desk then Desk stopped to {Visitor, Model} -> Idle
      interrupt after 2m: Desk decides giveUp -> Releasing
      initial state Writing {
        Model token to Desk then Desk token to Visitor and more to Model -> Writing
        Model finish to Desk then Desk finish to Visitor -> Idle
      }
    }
  }
  state Releasing {
    Desk queued to Visitor and close to Model -> Queued
  }
  state Queued with Desk {
    interrupt Visitor leave to Desk -> Left
    interrupt when failed(Visitor): Desk decides forget -> VisitorGone
    initial state Waiting {
      Desk handover to new Person and joined to Visitor -> WithPerson
    }
  }
  state WithPerson with Desk {
    interrupt Visitor leave to Desk then Desk close to Person -> Left
    interrupt Person leave to Desk then Desk close to Visitor -> Resolved
    interrupt when failed(Visitor): Desk close to Person -> VisitorGone
    interrupt when failed(Person): Desk queued to Visitor -> Queued
    // Either may write next. As plain events these would race, and each page would have to hear from the other.
    initial state Talking with Desk {
      interrupt Visitor ask to Desk then Desk said to {Visitor, Person} -> Talking
      interrupt Person reply to Desk then Desk said to {Visitor, Person} -> Talking
    }
  }
  final Resolved, Left, VisitorGone

  property CanAlwaysLeave: always (WithModel or Queued or WithPerson implies possibly Left)
}

/// A person waits in line until the desk has a visitor for them.
protocol NextVisitor(Person, Desk) {
  message ready
  message assigned

  initial state Start {
    Person ready to Desk -> InLine
  }
  state InLine with Desk {
    interrupt when failed(Person): Desk decides forget -> PersonGone
    initial state Waiting {
      Desk assigned to Person -> Assigned
    }
  }
  final Assigned, PersonGone
}
