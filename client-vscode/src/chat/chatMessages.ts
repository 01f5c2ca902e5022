/** The messages between the extension and the conversation page. Both import this file. */

import type { Answer, Turn } from "../protocol";

export interface ChatState {
  /** The stored turns, followed by this window's own runs. */
  entries: (Turn | Answer)[];
  /** The progress message for the question being answered, if any. */
  busy: string | undefined;
  /** The selection that the next question is about. */
  attachment: string | undefined;
  /** A counter that goes up whenever the input box should take the focus. */
  focusRequests: number;
}

export type ChatMessage =
  | { kind: "ready" | "stop" | "detach" }
  | { kind: "ask"; question: string; free: boolean; refine: boolean }
  | { kind: "copy" | "apply"; code: string }
  | { kind: "open"; uri: string; line: number };
