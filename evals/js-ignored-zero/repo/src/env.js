const number = (text) => (text ? Number(text) : undefined);

export function fromEnv(env) {
  return {
    retries: number(env.UPLOAD_RETRIES),
    compress: env.UPLOAD_COMPRESS ? env.UPLOAD_COMPRESS === "true" : undefined,
    prefix: env.UPLOAD_PREFIX || undefined,
  };
}
