/// A broker looks up an applicant's credit, asks lenders for quotes, and presents the best.
/// The bureau is a service: a notice that no loan will come would show, by its sender, that the applicant has declined.
protocol Loan(Applicant, Broker, service Bureau, Lenders[1..]) with notices {
  message apply(taxId: string, amount: int(1..), months: int(6..360))
  message enquiry(taxId: string)
  message report(score: int(300..850), yearsOfHistory: int(0..))
  /// The applicant has barred access to the file.
  message frozen
  message refused(reason: string)
  message tender(amount: int(1..), months: int(6..360), score: int(300..850))
  message quote(rate: float)
  message pass
  /// The lender gets a copy, and is bound by it for three days.
  message offer(rate: float, monthlyPayment: int(1..))
  message accept(account: string)
  message decline
  message expired
  message proceed(taxId: string, account: string)
  message paidOut(agreement: string)
  message opened(taxId: string, amount: int(1..))

  initial state Start {
    Applicant apply to Broker then Broker enquiry to Bureau -> Scoring
  }
  state Scoring {
    Bureau report to Broker -> Screening
    Bureau frozen to Broker then Broker refused to Applicant -> Refused
  }
  state Screening {
    Broker refused to Applicant -> Refused
    Broker decides eligible -> Tendering
  }
  state Tendering {
    each lender in Lenders with Broker within 1m {
      Broker tender to lender then {
        lender quote to Broker into Quoting
        lender pass to Broker
      }
    } -> Comparing
  }
  state Comparing {
    Broker picks one best in Quoting and offer to {Applicant, best} -> Offered
    Broker refused to Applicant -> Refused
  }
  state Offered {
    Applicant accept to Broker then Broker proceed to best -> Funding
    Applicant decline to Broker -> Lapsed
    after 72h: Broker expired to Applicant -> Lapsed
  }
  state Funding {
    best paidOut to Applicant and opened to Bureau -> Funded
  }
  final Funded, Refused, Lapsed

  property NoTenderWithoutAReport: always (sent tender implies Broker got report)
  property BureauNeverLearnsOfADecline: always not Bureau knows sent decline
}
