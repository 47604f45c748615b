import { createHttp } from "./http.js";

export async function check(urls, request, concurrency = 4) {
  const status = createHttp(request, concurrency);
  const verdict = (url) =>
    status(url).then(
      (code) => (code < 400 ? "ok" : `HTTP ${code}`),
      (error) => error.message,
    );
  return Object.fromEntries(await Promise.all([...new Set(urls)].map(async (url) => [url, await verdict(url)])));
}
