export async function* decode(chunks) {
  for await (const chunk of chunks) yield Buffer.from(chunk).toString("utf8");
}

export async function* lines(texts) {
  let pending = "";
  for await (const text of texts) {
    const parts = (pending + text).split(/\r?\n/);
    pending = parts.pop();
    yield* parts;
  }
}
