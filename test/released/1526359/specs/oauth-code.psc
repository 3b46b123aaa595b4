/// The OAuth authorization code grant with PKCE, and one use of the token; a reconstruction.
/// Refreshing is a separate conversation, and a browser that never returns is not described.
protocol AuthorizationCode(Client, Browser, service AuthServer, ResourceServer) {
  type Request = { clientId: string, redirectUri: string, scope: string, state: string, codeChallenge: string }

  message open(request: Request)
  message authorize(request: Request)
  message consentPage(scope: string)
  message approve(credentials: string)
  message deny
  /// Sent to the browser as a redirect, which carries it on to the client.
  message code(code: string, state: string, iss: string)
  message error(error: string, state: string)
  message exchange(code: string, codeVerifier: string)
  message token(accessToken: string, expiresIn: int(0..), refreshToken?: string)
  message invalidGrant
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
    AuthServer error to Browser then Browser error to Client -> Denied
  }
  state Consenting {
    Browser approve to AuthServer -> Authorizing
    Browser deny to AuthServer then AuthServer error to Browser then Browser error to Client -> Denied
  }
  /// The client discards a callback whose state or issuer is wrong, and tells nobody.
  state CalledBack {
    Client exchange to AuthServer -> Exchanging
    Client decides discard -> Failed
  }
  state Exchanging {
    AuthServer token to Client then Client fetch to ResourceServer -> Fetching
    AuthServer invalidGrant to Client -> Failed
  }
  state Fetching {
    ResourceServer resource to Client -> Served
    ResourceServer unauthorized to Client -> Failed
  }
  final Served, Denied, Failed

  property TokenNeedsExchange: always (sent token implies AuthServer got exchange)
  property BrowserNeverSeesToken: always not Browser got token
}
