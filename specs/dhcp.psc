/// Leasing an address, after RFC 2131. The durations suit a lease of an hour, and starting again is a new conversation.
/// Left out: retransmission, which the runtime does; rebinding, and renewing early; reusing an address after a reboot;
/// DHCPDECLINE and DHCPINFORM; relay agents; and options.
protocol Dhcp(Client, Servers[1..]) {
  message discover
  message offer(address: string)
  message request(address: string)
  /// Stands for the broadcast DHCPREQUEST, as the servers that it does not name see it.
  message notChosen
  message ack(address: string, seconds: int(1..))
  message nak
  message renew(address: string)
  message release(address: string)
  /// Not in DHCP, where the client stops waiting without a word. Here it tells the server not to answer.
  message timeout

  initial state Discovering {
    each server in Servers with Client within 2s {
      Client discover to server then {
        server offer to Client into Offering
      }
    } -> Selecting
  }
  state Selecting {
    when count(Offering) > 0: Client request to one chosen in Offering and notChosen to Offering - chosen -> Requesting
    otherwise: Client decides giveUp -> NoOffer
  }
  state Requesting {
    chosen ack to Client -> Bound
    chosen nak to Client -> Refused
    after 60s: Client timeout to chosen -> Unanswered
  }
  state Bound {
    after 30m: Client renew to chosen -> Renewing
    Client release to chosen -> Released
  }
  state Renewing {
    chosen ack to Client -> Bound
    chosen nak to Client -> Refused
    after 30m: Client timeout to chosen -> Expired
  }
  final NoOffer, Refused, Unanswered, Expired, Released

  property NoLeaseWithoutOffer: always (Bound implies Client got offer)
  property ReleaseFollowsLease: always (Released implies Client got ack)
}
