/** The behavior diff, on the evidence page. */

import type { EvidenceState } from "../src/proposals/evidenceMessages";
import { button, element } from "./elements";

export function differences({ proposal, busy }: EvidenceState): HTMLElement | string {
  const { run, differences: rows } = proposal;
  if (rows.length === 0 || proposal.counterexample) {
    return "";
  }
  const isOpen = busy === undefined && proposal.status === "ok";
  const cells = rows.map(({ call, before, after, uri, line, label, needsALook }, index) =>
    element(
      "tr",
      "difference",
      element("td", "call", button("link", call, { kind: "reveal", run, uri, line })),
      element("td", "outcome", before ? element("span", "before", `${before} `) : "", `→ ${after}`),
      element("td", needsALook ? "label warned" : "label", label),
      element(
        "td",
        "row-choices",
        isOpen ? button("link", "Keep as a test", { kind: "keepRow", run, row: index + 1 }) : "",
        isOpen && proposal.revisable
          ? button("link", "Wrong…", { kind: "wrongRow", run, row: index + 1 })
          : "",
      ),
    ),
  );
  return element(
    "section",
    "differences",
    element("table", "", ...cells),
    proposal.sameOn ? element("p", "same", proposal.sameOn) : "",
  );
}
