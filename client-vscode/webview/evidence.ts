/** The evidence page. */

import type { Check, Finding, Proposal } from "../src/protocol";
import { acceptability, type EvidenceState } from "../src/proposals/evidenceMessages";
import { codeSpans, verdictOf } from "../src/proposals/verdict";
import { differences } from "./differences";
import { button, pluralize, element, host, CHECK_SYMBOLS } from "./elements";
import { ideas, sides } from "./ideas";

function prose(message: string): (HTMLElement | string)[] {
  return codeSpans(message).map((part, index) => (index % 2 ? element("code", "", part) : part));
}

function actionButtons({ proposal, busy }: EvidenceState): HTMLElement {
  const { run } = proposal;
  if (busy !== undefined || proposal.status === "running") {
    return element(
      "div",
      "choices",
      element("span", "busy", busy ?? ""),
      button("", "Cancel", { kind: "cancel", run }),
    );
  }
  const acceptable = acceptability(proposal);
  return element(
    "div",
    "choices",
    acceptable === "allowed" ? button("primary", "Accept", { kind: "accept", run }) : "",
    proposal.revisable
      ? button(acceptable === "allowed" ? "" : "primary", "Revise…", { kind: "revise", run })
      : "",
    button("", proposal.inPlace ? "Close" : "Discard", { kind: "discard", run }),
    acceptable === "needsForce" ? button("quiet", "Accept anyway…", { kind: "accept", run }) : "",
  );
}

function checksSoFar({ checksSoFar: checks }: EvidenceState): HTMLElement | string {
  const marks = checks.map(({ name, status }) =>
    status === "running"
      ? element("span", "skipped", `${name}…`)
      : element("span", status, `${CHECK_SYMBOLS[status]} ${name} ${status}`),
  );
  return marks.length ? element("p", "marks so-far", element("span", "", "So far:"), ...marks) : "";
}

function counterexample({ run, counterexample: found }: Proposal): HTMLElement | string {
  return found
    ? element(
        "div",
        "counterexample",
        element("code", "", found.text),
        found.keepable ? button("", "Keep as a test", { kind: "keepTest", run }) : "",
      )
    : "";
}

function explanation({ explanation: text }: Proposal): HTMLElement | string {
  return text
    ? element(
        "div",
        "explanation",
        element("span", "source", "The model says (not checked)"),
        element("p", "", ...prose(text)),
      )
    : "";
}

function grantRow({ proposal: { run, grant }, busy }: EvidenceState): HTMLElement | string {
  return grant
    ? element(
        "div",
        "grant",
        element("code", "", grant.command),
        busy === undefined ? button("", `${grant.label}…`, { kind: "trust", run }) : "",
      )
    : "";
}

function checkRow({ name, status, detail }: Check): HTMLElement {
  return element(
    "tr",
    "check",
    element("th", "", name),
    element("td", `status ${status}`, element("span", "sign", CHECK_SYMBOLS[status]), status),
    element("td", "detail", ...prose(detail)),
  );
}

function findingRow(
  { run, files }: Proposal,
  { rule, severity, uri, line, message }: Finding,
): HTMLElement {
  const file = files.find((candidate) => candidate.uri === uri);
  const location = file && files.length > 1 ? `${file.name}:${line}` : `line ${line}`;
  return element(
    "li",
    "finding",
    element("span", severity === "error" ? "failed" : "warned", `${severity} `),
    file ? button("link", location, { kind: "reveal", run, uri, line }) : location,
    " ",
    element("b", "", rule),
    ...prose(`: ${message}`),
  );
}

function render(state: EvidenceState): void {
  const { proposal } = state;
  const { run, files, usage } = proposal;
  const { title, tone, sentence } = verdictOf(proposal);
  const cost = [
    ...(proposal.attempts ? [pluralize(proposal.attempts, "attempt")] : []),
    pluralize(usage.calls, "model call"),
    `${pluralize(usage.prompt_tokens, "token")} in, ${usage.completion_tokens.toLocaleString("en")} out`,
  ];
  const costNote = proposal.refinement
    ? `Expect about ${pluralize(proposal.refinement.expected_calls, "model call")}.`
    : "No model was asked.";
  const fileLinks = files.map(({ name, uri, deleted }) =>
    button("link", deleted ? `${name} (deleted)` : name, { kind: "reveal", run, uri }),
  );
  document.body.replaceChildren(
    element(
      "header",
      "",
      element(
        "h1",
        "",
        element("span", `verdict ${tone}`, title),
        element("span", "title", proposal.title),
      ),
      actionButtons(state),
    ),
    proposal.counterexample && !proposal.outdated
      ? ""
      : element("p", "reason", ...prose(sentence)),
    proposal.caveat ? element("p", "caveat warned", ...prose(proposal.caveat)) : "",
    checksSoFar(state),
    proposal.refinement ? sides(state, proposal.refinement) : "",
    proposal.refinement ? ideas(state, proposal.refinement) : "",
    proposal.alert ? element("p", "alert warned", proposal.alert) : "",
    differences(state),
    counterexample(proposal),
    grantRow(state),
    explanation(proposal),
    files.length > 1 ? element("p", "files", ...fileLinks) : "",
    element("table", proposal.outdated ? "outdated" : "", ...proposal.checks.map(checkRow)),
    element("ul", "", ...proposal.findings.map((finding) => findingRow(proposal, finding))),
    element("p", "cost", usage.calls ? cost.join(" · ") : costNote),
  );
}

window.addEventListener("message", ({ data }: MessageEvent<EvidenceState | undefined>) => {
  if (data) {
    render(data);
  }
});
host.postMessage({ kind: "ready" });
