/// The OAuth authorization code grant (RFC 6749) with PKCE and `iss` (RFC 9207), and one use of the token.
/// Left out: refreshing, which is a separate conversation; client authentication; the expiry of a code; descriptions
/// of errors; and a browser that never returns, as after a bad client id or redirect URI, which gets no redirect.
protocol AuthorizationCode(Client, Browser, service AuthServer, ResourceServer) {
  type Request = { clientId: string, redirectUri: string, scope: string, state: string, codeChallenge: string }

  message open(request: Request)
  message authorize(request: Request)
  message consentPage(scope: string)
  message approve(credentials: string)
  message deny
  /// Sent to the browser as a redirect, which carries it on to the client.
  message code(code: string, state: string, iss: string)
  message error(error: string, state: string, iss: string)
  message exchange(code: string, clientId: string, redirectUri: string, codeVerifier: string)
  message token(accessToken: string, tokenType: string, expiresIn?: int(0..), refreshToken?: string, scope?: string)
  /// `invalid_grant`, `invalid_client` and the like.
  message tokenError(error: string)
  message fetch(accessToken: string, path: string)
  message resource(body: bytes)
  message unauthorized

  initial state Start {
    Client open to Browser then Browser authorize to AuthServer -> Authorizing
  }
  /// The server may ask the user, again if need be, or rely on earlier consent.
  state Authorizing {
    AuthServer consentPage to Browser -> Consenting
    AuthServer code to Browser then Browser code to Client -> CalledBack
    AuthServer error to Browser then Browser error to Client -> CalledBackWithError
  }
  state Consenting {
    Browser approve to AuthServer -> Authorizing
    Browser deny to AuthServer then AuthServer error to Browser then Browser error to Client -> CalledBackWithError
  }
  /// The client discards a callback whose state or issuer is wrong, and tells nobody.
  state CalledBack {
    Client exchange to AuthServer -> Exchanging
    Client decides discard -> Failed
  }
  /// An error is checked in the same way, since it may come from another server.
  state CalledBackWithError {
    Client decides believe -> Denied
    Client decides discard -> Failed
  }
  state Exchanging {
    AuthServer token to Client then Client fetch to ResourceServer -> Fetching
    AuthServer tokenError to Client -> Failed
  }
  state Fetching {
    ResourceServer resource to Client -> Served
    ResourceServer unauthorized to Client -> Failed
  }
  final Served, Denied, Failed

  property TokenNeedsExchange: always (sent token implies AuthServer got exchange)
  property BrowserNeverSeesToken: always not Browser got token
}
