/// Faulty on purpose: nobody tells the installer that the developer has approved.
protocol Install(Developer, Installer, Registry) {
  message approve
  message download

  initial state Reviewing {
    Developer approve to Registry -> Approved
  }
  state Approved {
    Installer download to Registry -> Installed
  }
  final Installed
}
