/** A proposal's verdict in a word or two, and one sentence. The extension and its pages share it. */

import type { Check, Proposal, Side } from "../protocol";

export interface Verdict {
  title: string;
  /** Only a change that was tested and has no warning is `passed`. */
  tone: Check["status"];
  sentence: string;
}

/** The parts of a message. Those at odd places stood between backticks. */
export function codeSpans(message: string): string[] {
  return message.split(/`([^`\n]+)`/);
}

export function supportOf({ votes }: Side): string {
  return votes === 0 ? "only the resolution" : `${votes} vote${votes === 1 ? "" : "s"}`;
}

export function verdictOf(proposal: Proposal): Verdict {
  const { status, evidence, inPlace, summary } = proposal;
  const sentence = summary.charAt(0).toUpperCase() + summary.slice(1);
  if (status === "running" || status === "unchanged") {
    return { title: status === "running" ? "Refining" : "Unchanged", tone: "skipped", sentence };
  }
  if (proposal.outdated) {
    const next = inPlace ? "Check it again." : "Accept checks it again first.";
    return {
      title: "Out of date",
      tone: "warned",
      sentence: `The code has changed since these checks. ${next}`,
    };
  }
  if (status !== "ok") {
    const refused = inPlace ? "Check failed" : "Refused";
    const title = proposal.conflict ? "Conflict" : status === "refused" ? refused : "Error";
    return { title, tone: "failed", sentence };
  }
  if (evidence !== "full") {
    const title = evidence === "partial" ? "Partly tested" : "Not tested";
    return { title, tone: "warned", sentence };
  }
  return proposal.refinement?.dissent || proposal.checks.some((check) => check.status === "warned")
    ? { title: "Tested, with warnings", tone: "warned", sentence }
    : { title: "Tested", tone: "passed", sentence };
}
