// An order that survives kill -9: npm run build && npx tsx examples/order-saga/main.ts
import { runSaga } from "./saga.js";

await runSaga();
