/** The entries of the conversation: its stored turns, and this window's own runs. */

import { randomUUID } from "node:crypto";
import type { Answer, Turn } from "../protocol";

type Entry = Turn | Answer;

export function isRunning(entry: Entry): entry is Answer {
  return "status" in entry && entry.status === "running";
}

/**
 * `entries` with the server's `turns`. An answer of this window's stands for its turn, since only
 * it has the steps and the checks. Errors and commands are not stored, and keep their places.
 */
export function withStoredTurns(entries: Entry[], turns: Turn[]): Entry[] {
  const merged: Entry[] = [];
  let next = 0;
  for (const entry of entries) {
    const index = turns.findIndex((turn, at) => at >= next && isStoredAs(entry, turn));
    if (index >= 0) {
      merged.push(...turns.slice(next, "run" in entry ? index : index + 1));
      next = index + 1;
    }
    if ("run" in entry) {
      merged.push(entry);
    }
  }
  const firstRunning = merged.findIndex(isRunning);
  return merged.toSpliced(firstRunning < 0 ? merged.length : firstRunning, 0, ...turns.slice(next));
}

/** A question that never reached the server, so that it can be sent again. */
export function unsent(question: string): Answer {
  return {
    run: randomUUID(),
    status: "error",
    reason: "The question could not be sent.",
    conversation: "",
    question,
    mode: "guarded",
    answer: "",
    steps: [],
    citations: [],
    snippets: [],
    notes: [],
    undone: false,
    needsKey: false,
    checks: [],
    usage: { calls: 0, prompt_tokens: 0, completion_tokens: 0 },
    refinement: null,
  };
}

function isStoredAs(entry: Entry, turn: Turn): boolean {
  if (entry.conversation !== turn.conversation || entry.mode !== turn.mode) {
    return false;
  }
  if (!("run" in entry)) {
    return entry.question === turn.question;
  }
  // Secrets are masked in a stored turn, so either of its texts may differ.
  const isAlike = entry.answer === turn.answer || turn.question.startsWith(entry.question);
  return entry.status === "ok" && entry.mode !== "edit" && isAlike;
}
