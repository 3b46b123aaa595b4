message install(name: string)
message lookup(name: string)
message manifest(name: string, licence: string, dependencies: string[])
message review(name: string, licence: string)
message approve
message veto(reason: string)
message needs(name: string, dependency: string)
message installed(name: string)
message skipped(name: string)

/// A package is installed with its dependencies, to any depth. The developer may veto a licence.
protocol Install(Developer, Installer, Registry) {
  initial state Start {
    Developer install to Installer -> Resolving
  }
  state Resolving {
    call Resolve(Developer, Installer, Registry)
  }
  final Installed, Skipped
}

/// One package. A package is skipped if one of its dependencies is.
subprotocol Resolve(Developer, Installer, Registry) {
  initial state Fetching {
    Installer lookup to Registry then Registry manifest to Installer -> Inspecting
  }
  state Inspecting {
    Installer review to Developer -> Reviewing
    Installer needs to {Developer, Registry} -> Descending
    Installer installed to {Developer, Registry} -> Installed
  }
  state Reviewing among {Developer, Installer} {
    Developer approve to Installer -> Inspecting
    Developer veto to Installer -> Skipping
  }
  state Descending {
    call Resolve(Developer, Installer, Registry) {
      Installed -> Inspecting
      Skipped -> Skipping
    }
  }
  state Skipping {
    Installer skipped to {Developer, Registry} -> Skipped
  }
  final Installed, Skipped
}
