// Orders that survive kill -9, a cancel, a deadline and a dead warehouse: npm run build && npx tsx examples/order-saga/main.ts
import { runSaga } from "./saga.js";

await runSaga();
