import { fromEnv } from "./env.js";

const DEFAULTS = { retries: 3, compress: true, prefix: "uploads/" };

export function settings(options, env) {
  const layers = [options, fromEnv(env), DEFAULTS];
  const pick = (name) => layers.map((layer) => layer[name]).find(Boolean);
  return Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, pick(name)]));
}
