// Leaves all that a page may import where a test can call it.
import * as runtime from "psc-lang/runtime";
import * as websocket from "psc-lang/websocket";
import * as purchase from "../../../generated/purchase.js";
import { buy } from "./buy.js";

const [nats, testing] = [() => import("psc-lang/nats"), () => import("psc-lang/testing")];
Object.assign(globalThis, { psc: { ...runtime, ...websocket, ...purchase, buy, nats, testing } });
