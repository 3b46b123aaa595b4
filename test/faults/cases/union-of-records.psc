// expect: syntax or invalid
// psc check: the error says what a union (`|`) can join: strings in quotes.
// Release 1526359 expects `protocol`, and explains where states go.
type Shape = { radius: float } | { width: float, height: float }
