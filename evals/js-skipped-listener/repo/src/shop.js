import { Bus } from "./bus.js";
import { banner, receipts } from "./plugins.js";

export function openShop() {
  const [bus, page, outbox] = [new Bus(), [], []];
  banner(bus, page);
  receipts(bus, outbox);
  return { bus, page, outbox, order: (item, email) => bus.emit("order", { item, email }) };
}
