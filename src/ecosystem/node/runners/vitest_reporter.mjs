// Hands the results to `vitest.cjs`. Vitest 3 calls both methods, older ones the first, and newer ones the second.
export default class {
  hasEnded = false;

  // Ours takes the place of the project's reporters, and one of those that does not load would fail the run.
  async onInit(vitest) {
    const vite = vitest.vite ?? vitest.server;
    const names = [vite.config.test?.reporters ?? []].flat().map((one) => (Array.isArray(one) ? one[0] : one));
    const load = (name) => (vitest.import ? vitest.import(name) : vitest.runner.executeId(name));
    for (const name of names.filter((one) => typeof one === "string" && /[./]|reporter|vitest/.test(one))) {
      await load(name.startsWith(".") ? `${vitest.config.root}/${name}` : name);
    }
  }

  onFinished(files = [], wasInterrupted = false) {
    if (!this.hasEnded) globalThis[Symbol.for("agent.vitest")](files, wasInterrupted === true);
    this.hasEnded = true;
  }

  onTestRunEnd(modules, _errors, reason) {
    const files = modules.map((module) => module.task);
    this.onFinished(files, reason === "interrupted");
  }
}
