/// A card payment with 3-D Secure. The issuer, reached through the card scheme's directory, vouches for the cardholder
/// at once or after a challenge. Only then does the merchant ask its acquirer for the money.
protocol CardPayment(Cardholder, Merchant, Directory, Issuer, Acquirer) with notices {
  message checkout(card: string, cents: int(1..))
  message authenticate(card: string, cents: int(1..), device: json)
  /// `proof` goes with the request for the money, and moves the liability for fraud to the issuer.
  message authenticated(proof: bytes)
  message notAuthenticated(reason: string)
  message challengeRequired(url: string)
  message redirect(url: string)
  message open
  message authorise(card: string, cents: int(1..), proof: bytes)
  message approved(code: string)
  message declined(reason: string)
  message receipt(order: string)
  message refused(reason: string)

  initial state Start {
    Cardholder checkout to Merchant
      then Merchant authenticate to Directory
      then Directory authenticate to Issuer -> Assessing
  }
  state Assessing {
    Issuer authenticated to Directory then Directory authenticated to Merchant -> Authorising
    Issuer notAuthenticated to Directory then Directory notAuthenticated to Merchant -> Refusing
    Issuer challengeRequired to Directory
      then Directory challengeRequired to Merchant
      then Merchant redirect to Cardholder -> Redirected
  }
  state Redirected {
    Cardholder open to Issuer -> Challenging
    after 30s: Issuer notAuthenticated to Directory then Directory notAuthenticated to Merchant -> Refusing
  }
  state Challenging {
    call Challenge(Cardholder, Issuer) {
      Passed -> Vouching
      Failed -> Denying
    }
  }
  state Vouching {
    Issuer authenticated to Directory then Directory authenticated to Merchant -> Authorising
  }
  state Denying {
    Issuer notAuthenticated to Directory then Directory notAuthenticated to Merchant -> Refusing
  }
  state Authorising {
    Merchant authorise to Acquirer then Acquirer authorise to Issuer -> Deciding
    // The merchant's own fraud screening has the last word.
    Merchant refused to Cardholder -> Refused
  }
  state Deciding {
    Issuer approved to Acquirer then Acquirer approved to Merchant then Merchant receipt to Cardholder -> Paid
    Issuer declined to Acquirer then Acquirer declined to Merchant -> Refusing
  }
  state Refusing {
    Merchant refused to Cardholder -> Refused
  }
  final Paid, Refused

  property AuthenticatedFirst: always (sent authorise implies Merchant got authenticated)
  property MerchantNeverLearnsOfAWrongCode: always not Merchant knows sent wrongCode
}

/// The issuer asks for a one-time code, and decides how many tries to allow.
subprotocol Challenge(Holder, Bank) {
  message prompt(sentTo: string)
  message code(digits: string)
  message wrongCode(triesLeft: int(1..))
  message giveUp
  message verified
  message locked
  message timedOut

  initial state Start {
    Bank prompt to Holder -> Prompted
  }
  state Prompted {
    Holder code to Bank -> Checking
    Holder giveUp to Bank -> Failed
    after 10m: Bank timedOut to Holder -> Failed
  }
  state Checking {
    Bank verified to Holder -> Passed
    Bank wrongCode to Holder -> Prompted
    Bank locked to Holder -> Failed
  }
  final Passed, Failed
}
