/** What a proposal's comment says, in Markdown. */

import * as vscode from "vscode";
import { resultsSoFar } from "../liveChecks";
import type { Hunk, Proposal } from "../protocol";
import { acceptability, type EvidenceState } from "./evidenceMessages";
import { codeSpans, supportOf, verdictOf } from "./verdict";

const MOST_DIFF_LINES = 40;
const MOST_FINDINGS = 3;
const COMMANDS = ["accept", "revise", "discard", "showDiff", "cancel", "chooseIdea"] as const;
/** A theme's own green and amber are too pale for text. White on these reads in any theme. */
const BADGES = { passed: "#1a7334", warned: "#8f5f00", failed: "#b3261e", skipped: "#5f6368" };

/** For a thread in the file `here`. `accepted` names the files that have been taken already. */
export function threadText(
  state: EvidenceState,
  here: vscode.Uri,
  accepted: string[],
): vscode.MarkdownString {
  const { proposal } = state;
  const { title, tone, sentence } = verdictOf(proposal);
  const badge = `color:#ffffff;background-color:${BADGES[tone]};`;
  const said = proposal.counterexample && !proposal.outdated ? "It changes a result." : sentence;
  const soFar = resultsSoFar(state.checksSoFar);
  const warnings = [proposal.caveat, proposal.alert, proposal.refinement?.dissent ?? ""];
  // eslint-disable-next-line no-restricted-properties -- all foreign text passes `literal` or `codeBlock`
  const text = new vscode.MarkdownString(
    [
      `<span style="${badge}">&nbsp;<strong>${title}</strong>&nbsp;</span>&nbsp; ${prose(said)}`,
      choices(state).join(" &nbsp;·&nbsp; "),
      ...(soFar ? [`So far: ${literal(soFar)}`] : []),
      ...warnings.filter(Boolean).map((warning) => `$(warning) ${prose(warning)}`),
      ...sides(state),
      ...(proposal.inPlace || proposal.status === "running" ? [] : changes(state, here, accepted)),
      ...(proposal.outdated && proposal.inPlace ? [] : evidence(proposal)),
    ].join("\n\n"),
    true,
  );
  text.supportHtml = true;
  text.isTrusted = { enabledCommands: COMMANDS.map((name) => `techlead.${name}`) };
  return text;
}

function choices({ proposal, busy }: EvidenceState): string[] {
  const { run, refinement, inPlace } = proposal;
  const more = refinement ? "Compare the ideas" : "Diff and evidence";
  if (busy !== undefined || proposal.status === "running") {
    return [literal(busy ?? ""), link("Cancel", "cancel", { run }), link(more, "showDiff", { run })];
  }
  const acceptable = acceptability(proposal);
  return [
    acceptable === "allowed" ? `**${link("Accept", "accept", { run })}**` : "",
    proposal.revisable ? link("Revise…", "revise", { run }) : "",
    link(inPlace ? "Close" : "Discard", "discard", { run }),
    link(more, "showDiff", { run }),
    acceptable === "needsForce" ? link("Accept anyway…", "accept", { run }) : "",
  ].filter(Boolean);
}

/** The call on which a refinement's ideas disagree, and the results to pick from. */
function sides({ proposal: { run, refinement }, busy }: EvidenceState): string[] {
  if (!refinement?.sides.length) {
    return [];
  }
  const rows = refinement.sides.map((side) => {
    const pick = busy === undefined ? link("Pick", "chooseIdea", { run, idea: side.best }) : "";
    const choice = side.ideas.includes(refinement.chosen ?? "") ? "**this change**" : pick;
    return `- <code>${literal(side.result)}</code> (${supportOf(side)}) &nbsp; ${choice}`;
  });
  const call = `<code>${literal(refinement.split)}</code>`;
  return [`The ideas disagree on ${call}. Which is right?`, rows.join("\n")];
}

function changes({ proposal, busy }: EvidenceState, here: vscode.Uri, accepted: string[]): string[] {
  const { run, files } = proposal;
  const hunks = files.flatMap((file) => file.hunks);
  const isShort = hunks.flatMap(linesOf).length <= MOST_DIFF_LINES;
  const canTakePart =
    hunks.length > 1 && busy === undefined && acceptability(proposal) !== "blocked";
  const take = (label: string, part: Hunk[]) =>
    link(label, "accept", { run, hunks: part.map((hunk) => hunks.indexOf(hunk) + 1) });
  const parts = accepted.map((name) => `$(check) ${literal(name)}: accepted`);
  for (const file of files) {
    const isElsewhere = vscode.Uri.parse(file.uri).toString() !== here.toString();
    if (files.length + accepted.length > 1 || isElsewhere || file.deleted || !isShort) {
      const what = file.created ? "new file" : file.deleted ? "to be deleted" : "to be changed";
      const name = link(file.name, "showDiff", { run, uri: file.uri });
      const choice = canTakePart && files.length > 1 ? take("Accept file", file.hunks) : "";
      parts.push(`$(file) ${name}: ${what}, ${size(file.hunks)} &nbsp; ${choice}`);
    }
    for (const hunk of file.hunks) {
      if (canTakePart && file.hunks.length > 1) {
        parts.push(`Line ${hunk.line}, ${size([hunk])} &nbsp; ${take("Accept hunk", [hunk])}`);
      }
      parts.push(...(isShort && hunk.diff ? [codeBlock(hunk.diff, "diff")] : []));
    }
  }
  return parts;
}

function evidence(proposal: Proposal): string[] {
  const { counterexample, differences, refinement, explanation, grant } = proposal;
  const rows = differences.map(
    ({ call, before, after, label }) =>
      `${call}${before && `: ${before}`} → ${after}${label && `   (${label})`}`,
  );
  const results = counterexample ? [counterexample.text] : rows;
  // The others have been said: an error is the reason, and a row is above.
  const warnings = proposal.findings.filter(
    ({ severity, rule }) => severity === "warning" && !(rule === "behavior" && results.length),
  );
  const more = warnings.length - MOST_FINDINGS;
  return [
    results.length && !counterexample ? "**What it does now**" : "",
    results.length ? codeBlock(results.join("\n"), "text") : "",
    counterexample ? "" : literal(proposal.sameOn),
    ...warnings.slice(0, MOST_FINDINGS).map(({ message }) => `$(warning) ${prose(message)}`),
    more > 0 ? `And ${more} more in the evidence.` : "",
    grant ? "The tests need something that the sandbox hides. The evidence can allow it." : "",
    prose(refinement?.why ?? ""),
    explanation && `*The model says (not checked):* ${prose(explanation)}`,
  ].filter(Boolean);
}

function linesOf({ diff }: Hunk): string[] {
  return diff.split("\n");
}

function size(hunks: Hunk[]): string {
  const count = (sign: string) => hunks.flatMap(linesOf).filter((l) => l.startsWith(sign)).length;
  return `+${count("+")} −${count("-")}`;
}

function link(label: string, command: (typeof COMMANDS)[number], argument: object): string {
  const query = encodeURIComponent(JSON.stringify([argument])).replace(/[()]/g, encodeBracket);
  return `[${literal(label)}](command:techlead.${command}?${query} "${literal(label)}")`;
}

function encodeBracket(bracket: string): string {
  return bracket === "(" ? "%28" : "%29";
}

/** Text from a model or a file, with nothing left that Markdown, HTML or an icon could claim. */
function literal(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .replace(/\$(?=\()/g, "$\u200b")
    .replace(/[!-/:-@[-`{-~]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function prose(text: string): string {
  return codeSpans(text)
    .map((part, index) => (index % 2 ? `<code>${literal(part)}</code>` : literal(part)))
    .join("");
}

function codeBlock(code: string, language: string): string {
  const longest = Math.max(2, ...(code.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}
