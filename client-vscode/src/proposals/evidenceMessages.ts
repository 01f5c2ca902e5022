/** The messages between the extension and the evidence page. Both import this file. */

import type { LiveCheck, Proposal } from "../protocol";

export interface EvidenceState {
  proposal: Proposal;
  /** The progress message of the run that is working on this proposal, if any. */
  busy: string | undefined;
  /** How far that run's checks have come. */
  checksSoFar: LiveCheck[];
}

export type EvidenceMessage =
  | { kind: "ready" }
  | { kind: "accept" | "revise" | "discard" | "cancel" | "keepTest" | "trust"; run: string }
  | { kind: "keepRow" | "wrongRow"; run: string; row: number }
  | { kind: "idea"; run: string; idea: string; apply: boolean }
  | { kind: "reveal"; run: string; uri: string; line?: number };

/** Whether a proposal can be accepted. One that the guard refused needs force. */
export function acceptability(proposal: Proposal): "allowed" | "needsForce" | "blocked" {
  if (
    proposal.files.every((file) => file.before === file.after && !file.created && !file.deleted) ||
    proposal.conflict ||
    proposal.inPlace
  ) {
    return "blocked";
  }
  return proposal.status === "ok"
    ? "allowed"
    : proposal.status === "refused"
      ? "needsForce"
      : "blocked";
}
