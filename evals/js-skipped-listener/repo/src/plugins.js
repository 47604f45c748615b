export function banner(bus, page) {
  bus.once("order", (order) => page.push(`First sale: ${order.item}`));
}

export function receipts(bus, outbox) {
  bus.on("order", (order) => {
    if (order.email) outbox.push({ to: order.email, subject: `Your ${order.item}` });
  });
}
