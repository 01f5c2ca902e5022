/** Renders a refinement: its stages, its ideas side by side, and the results to pick from. */

import type { Idea, Refinement } from "../src/protocol";
import type { EvidenceState } from "../src/proposals/evidenceMessages";
import { supportOf } from "../src/proposals/verdict";
import { button, pluralize, element, checkBadges } from "./elements";

const STAGES = ["ideas", "critique", "resolution"];

export function ideas(state: EvidenceState, refinement: Refinement): HTMLElement {
  const { stage, why, notes } = refinement;
  const steps = STAGES.map((name, index) => {
    const offset = index - STAGES.indexOf(stage);
    return element("span", offset === 0 ? "stage now" : offset < 0 ? "stage past" : "stage", name);
  });
  return element(
    "section",
    "refinement",
    stage === "done" ? element("p", "why", why) : element("p", "stages", ...steps),
    ...notes.map((note) => element("p", "warned", note)),
    element("div", "ideas", ...refinement.ideas.map((idea) => card(state, refinement, idea))),
  );
}

export function sides(
  { proposal: { run }, busy }: EvidenceState,
  { split, sides: all, chosen, dissent }: Refinement,
): HTMLElement | string {
  const rows = all.map((side) => {
    const pick = button("", "Pick", { kind: "idea", run, idea: side.best, apply: false });
    const choice = side.ideas.includes(chosen ?? "")
      ? element("b", "", "this change")
      : busy === undefined && pick;
    return element(
      "li",
      "side",
      element("code", "", side.result),
      element("span", "skipped", supportOf(side)),
      choice || "",
    );
  });
  return rows.length
    ? element(
        "section",
        "sides",
        element("p", "", "The ideas disagree on ", element("code", "", split), ". Which is right?"),
        element("ul", "", ...rows),
        dissent ? element("p", "dissent warned", dissent) : "",
      )
    : "";
}

function card({ proposal, busy }: EvidenceState, refinement: Refinement, idea: Idea): HTMLElement {
  const { label, origin, votes, status } = idea;
  const title = origin === "resolution" ? "Resolution" : `Idea ${label}`;
  const tags = [origin === "repair" ? "repair" : "", votes > 1 ? pluralize(votes, "vote") : ""];
  const isChosen = label === refinement.chosen;
  const choose = (text: string, apply: boolean) =>
    button("", text, { kind: "idea", run: proposal.run, idea: label, apply });
  const canChoose = refinement.stage === "done" && busy === undefined && status === "ok";
  return element(
    "article",
    isChosen ? "idea chosen" : "idea",
    element(
      "h2",
      "",
      title,
      label === refinement.winner ? element("span", "passed", "won") : "",
      element("span", "skipped", tags.filter(Boolean).join(", ")),
    ),
    element("pre", "", idea.added || idea.code),
    checkBadges(idea.checks),
    status === "ok" ? "" : element("p", status === "unchanged" ? "skipped" : "failed", idea.reason),
    idea.on_split ? element("p", "split", `${refinement.split} ${idea.on_split}`) : "",
    element("ul", "flaws", ...idea.flaws.map((flaw) => element("li", "", flaw))),
    canChoose
      ? element("div", "picks", isChosen ? "" : choose("Diff", false), choose("Take", true))
      : "",
  );
}
