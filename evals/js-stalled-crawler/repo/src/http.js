import { Slots } from "./slots.js";

const MAX_REDIRECTS = 5;

export function createHttp(request, concurrency) {
  const slots = new Slots(concurrency);
  return async function status(url, redirects = 0) {
    if (redirects > MAX_REDIRECTS) throw new Error("too many redirects");
    await slots.acquire();
    const response = await request(url);
    const result = response.location ? await status(response.location, redirects + 1) : response.status;
    slots.release();
    return result;
  };
}
