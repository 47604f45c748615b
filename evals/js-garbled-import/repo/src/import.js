import { parseContact } from "./contact.js";
import { decode, lines } from "./text.js";

/** Saves each contact in a stream of bytes, and returns how many there were. */
export async function importContacts(chunks, save) {
  let count = 0;
  for await (const line of lines(decode(chunks))) {
    if (!line.trim()) continue;
    await save(parseContact(line));
    count++;
  }
  return count;
}
