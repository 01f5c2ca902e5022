/** The checks of a run under way, in words. The extension and its pages share it. */

import type { LiveCheck, Run } from "./protocol";

/** Such as "shape passed, ruff warned". Empty until one has ended. */
export function resultsSoFar(checks: LiveCheck[]): string {
  return checks
    .filter(({ status }) => status !== "running")
    .map(({ name, status }) => `${name} ${status}`)
    .join(", ");
}

export function progressOf({ message, checks }: Run): string {
  const results = resultsSoFar(checks);
  return results ? `${message} (so far: ${results})` : message;
}
