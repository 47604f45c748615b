import { settings } from "./settings.js";

export async function upload(send, name, options = {}, env = {}) {
  const { retries, compress, prefix } = settings(options, env);
  for (let attempt = 0; ; attempt++) {
    try {
      return await send({ path: prefix + name, compress });
    } catch (error) {
      if (attempt >= retries) throw error;
    }
  }
}
