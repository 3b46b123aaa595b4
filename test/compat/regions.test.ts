import { expect, test } from "vitest";
import { compared } from "./support.js";

const order = `message order message charge message charged message cancel message late message sorry message ship
protocol Order(Customer, Shop, Bank, Courier) {
  initial state Start { Customer order to Shop -> Open }
  state Open with Shop {
    interrupt Customer cancel to Shop -> Undone
    interrupt after 72h: Shop late to Customer -> Undone
    interrupt when failed({Bank, Courier}): Shop sorry to Customer -> Undone
    initial state Paying { Shop charge to Bank then Bank charged to Shop -> Paid }
    state Paid { Shop decides pack -> Shipping }
  }
  state Shipping { Shop ship to Courier -> Done }
  final Done, Undone
}`;

const small = `message a message b
protocol P(A, B) {
  initial state Start { A a to B -> Work }
  state Work with A { interrupt A b to B -> Done; initial state Busy { A a to B -> Busy } }
  final Done
}`;

function edited(text: string, changes: string[]) {
  let next = text;
  for (let at = 0; at < changes.length; at += 2) {
    expect(next).toContain(changes[at]);
    next = next.replaceAll(changes[at]!, changes[at + 1]!);
  }
  const { verdict, roles, findings } = compared(text, next);
  return [`${verdict} ${roles.join()}`.trim(), ...findings];
}

const cancel = "interrupt Customer cancel to Shop -> Undone";

test("each change to a region gets its verdict, its roles and one finding", () => {
  const cases: [string, ...string[]][] = [
    [order, cancel, "", "initial state Paying", `${cancel} initial state Paying`],
    [order, "{Bank, Courier}", "{Courier, Bank}"],
    [small, " with A", ""],
    [order, "72h", "1h"],
    [order, "Open", "Live"],
    [order, "message cancel", "message cancel(why?: string)"],
    [order, cancel, ""],
    [order, cancel, `${cancel} interrupt Shop decides quit -> Undone`],
    [order, "cancel to Shop -> Undone", "cancel to Shop -> Done"],
    [order, "after 72h: ", ""],
    [order, "{Bank, Courier}", "Bank"],
    [order, "state Paid { Shop decides pack -> Shipping }\n  }", "} state Paid { Shop decides pack -> Shipping }"],
    [order, "state Shipping {", "state Shipping { interrupt Shop decides quit -> Undone"],
    [small, " with A", "", "interrupt ", ""],
    [small, "with A", "with B"],
    [small, "-> Busy", "-> Work"],
  ];
  expect(cases.map(([text, ...changes]) => edited(text, changes).join("\n")).join("\n\n")).toMatchInlineSnapshot(`
    "same

    same

    same

    mixable Shop
    note at after 1h: The timer of \`Shop late to Customer\` was 72h, and is now 1h.

    mixable Customer,Shop
    note at Live: State \`Open\` is now called \`Live\`.

    mixable Customer,Shop
    note at why: Message \`cancel\` has a new optional field, \`why\`.

    breaking Customer,Shop
    error at Open: State \`Open\` has lost the interrupt \`interrupt Customer cancel to Shop\`.

    breaking Customer,Shop
    error at Shop decides quit: State \`Open\` has a new interrupt, \`interrupt Shop decides quit\`.

    breaking Customer,Shop
    error at Done: \`interrupt Customer cancel to Shop\` now leads to final \`Done\`, not to final \`Undone\`.

    breaking Shop
    error at Shop late to Customer: \`interrupt after 72h: Shop late to Customer\` is now \`interrupt Shop late to Customer\`.

    breaking Shop
    error at when failed(Bank): Shop sorry to Customer: \`interrupt when failed({Bank, Courier}): Shop sorry to Customer\` is now \`interrupt when failed(Bank): Shop sorry to Customer\`.

    breaking Shop
    error at Paid: State \`Paid\` can no longer be ended by the interrupts of \`Open\`.

    breaking Shop
    error at Shop decides quit: State \`Shipping\` has a new interrupt, \`interrupt Shop decides quit\`.

    breaking A,B
    error at A b to B: State \`Work\` has a new transition, \`A b to B\`.
    error at Work: State \`Work\` has lost the interrupt \`interrupt A b to B\`.

    breaking A,B
    error at B: The keeper of \`Work\` was \`A\`, and is now \`B\`.

    breaking A,B
    error at Work: \`A a to B\` now enters \`Work\` afresh."
  `);
});
