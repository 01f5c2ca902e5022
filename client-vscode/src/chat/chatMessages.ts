/** The messages between the extension and the conversation page. Both import this file. */

import type { Answer, SnippetTarget, Turn } from "../protocol";

export type Entry = Turn | (Answer & { canRetry: boolean });

export interface ChatState {
  /** The stored turns, and this window's own runs. */
  entries: Entry[];
  /** Where Apply puts a snippet that has no target, as in "at the cursor in shop.py". */
  destination: string | undefined;
  /** The progress message for the question being answered, if any. */
  busy: string | undefined;
  /** The selection that the next question is about. */
  attachment: string | undefined;
  /** A counter that goes up whenever the input box should take the focus. */
  focusRequests: number;
}

export type ChatMessage =
  | { kind: "ready" | "stop" | "detach" | "setKey" }
  | { kind: "retry"; run: string }
  | { kind: "ask"; question: string; free: boolean; refine: boolean }
  | { kind: "copy"; code: string }
  | { kind: "apply"; code: string; target: SnippetTarget | null }
  | { kind: "open"; uri: string; line: number };
