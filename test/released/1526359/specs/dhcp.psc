/// Leasing an address, after RFC 2131. Rebinding and DHCPDECLINE are left out.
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

  initial state Discovering {
    each server in Servers with Client within 2s {
      Client discover to server then {
        server offer to Client into Offering
      }
    } -> Selecting
  }
  state Selecting {
    when count(Offering) > 0: Client request to one chosen in Offering and notChosen to Offering - chosen -> Requesting
    // Offering is empty here, but the checker asks that its members be told.
    otherwise: Client notChosen to Offering -> NoOffer
  }
  state Requesting {
    chosen ack to Client -> Bound
    chosen nak to Client -> Refused
  }
  state Bound {
    after 30m: Client renew to chosen -> Renewing
    Client release to chosen -> Released
  }
  state Renewing {
    chosen ack to Client -> Bound
    chosen nak to Client -> Refused
  }
  final NoOffer, Refused, Released

  property NoLeaseWithoutOffer: always (Bound implies Client got offer)
  property ReleaseFollowsLease: always (Released implies Client got ack)
}
