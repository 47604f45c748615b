// Hands the results to `vitest.cjs`. Vitest 3 calls both methods, older ones the first, and newer ones the second.
export default class {
  hasEnded = false;

  onFinished(files = [], wasInterrupted = false) {
    if (!this.hasEnded) globalThis[Symbol.for("agent.vitest")](files, wasInterrupted === true);
    this.hasEnded = true;
  }

  onTestRunEnd(modules, _errors, reason) {
    const files = modules.map((module) => module.task);
    this.onFinished(files, reason === "interrupted");
  }
}
