/** Renders one turn of the conversation. */

import type { Entry } from "../src/chat/chatMessages";
import type { Answer, Check, Turn } from "../src/protocol";
import { button, CHECK_SYMBOLS, element, pluralize } from "./elements";
import { citation, markdown, withCodeSpans } from "./markdown";
import { fold, steps } from "./steps";

export function turn(entry: Entry): HTMLElement {
  const run = "run" in entry ? entry : undefined;
  if (!run && entry.mode === "edit") {
    return element("article", "turn", acceptedChange(entry));
  }
  const isFinished = run?.status !== "running";
  const hasFailed = run?.status === "refused" || run?.status === "error";
  const answer = element("div", "answer", ...markdown(entry, isFinished));
  return element(
    "article",
    "turn",
    entry.question ? element("p", "question", ...withCodeSpans(entry.question)) : "",
    steps(entry.steps, isFinished),
    hasFailed ? element("p", "failed", ...withCodeSpans(run.reason)) : "",
    run?.status === "refused" && entry.answer
      ? fold("attempt", "change", ["The last attempt"], answer)
      : answer,
    entry.citations.length
      ? element("p", "sources", "Sources:", ...entry.citations.map((own) => citation(own)))
      : "",
    ...entry.notes.map((note) => element("p", "note", ...withCodeSpans(note))),
    run?.status === "error" ? "" : evidence(entry),
    run?.canRetry || run?.needsKey
      ? element(
          "div",
          "choices remedies",
          run.needsKey ? button("primary", "Set API key", { kind: "setKey" }) : "",
          run.canRetry ? button("", "Retry", { kind: "retry", run: run.run }) : "",
        )
      : "",
  );
}

function acceptedChange(change: Turn): HTMLElement {
  const summary = `${change.undone ? "Undone" : "Accepted"}: ${change.question}`;
  return fold("change", "change", withCodeSpans(summary), ...markdown(change, false));
}

/** The verdict as one line, which unfolds to the checks and the cost. */
function evidence(entry: Turn | Answer): HTMLElement {
  const [tone, text] = verdictOf(entry);
  const line = element("span", `outcome ${tone}`, text);
  if (!("run" in entry) || entry.status === "running" || entry.usage.calls === 0) {
    return element("p", "evidence", line);
  }
  const row = ({ name, status, detail }: Check) =>
    element(
      "p",
      "",
      element("span", status, `${CHECK_SYMBOLS[status]} ${name}: `),
      ...withCodeSpans(detail),
    );
  return fold(
    "evidence",
    "evidence",
    [line],
    ...(entry.mode === "free" ? [] : entry.checks.map(row)),
    entry.refinement ? element("p", "", ...withCodeSpans(entry.refinement.why)) : "",
    element("p", "cost", pluralize(entry.usage.calls, "model call")),
  );
}

/** No verdict is green: that means tested, and a snippet is never run. */
function verdictOf(entry: Turn | Answer): [tone: Check["status"], text: string] {
  const outcome = "status" in entry ? entry.status : "ok";
  if (outcome === "running") {
    return ["skipped", "Not checked yet"];
  }
  if (outcome === "refused") {
    return ["failed", "Refused"];
  }
  if (outcome !== "ok" || entry.mode === "free") {
    return ["skipped", outcome === "cancelled" ? "Stopped, unchecked" : "Unchecked"];
  }
  if (entry.mode === "edit" || !("checks" in entry)) {
    return ["skipped", entry.mode === "edit" ? "Review it at the code" : "Remembered"];
  }
  const warnings = entry.checks.filter((check) => check.status === "warned").length;
  const isProse =
    entry.checks.some(({ name, status }) => name === "ruff" && status === "skipped") &&
    !/```py/.test(entry.answer);
  const text = isProse ? "Sources exist, prose unchecked" : "Snippets checked, not run";
  return warnings ? ["warned", `${pluralize(warnings, "warning")}. ${text}`] : ["skipped", text];
}
