/** Builds the pages' DOM elements. Every string becomes a text node, never markup. */

import type { Check } from "../src/protocol";
import type { ChatMessage } from "../src/chat/chatMessages";
import type { EvidenceMessage } from "../src/proposals/evidenceMessages";

type Message = EvidenceMessage | ChatMessage;

declare function acquireVsCodeApi(): {
  postMessage(message: Message): void;
  getState(): unknown;
  setState(state: unknown): void;
};

export const host = acquireVsCodeApi();
export const CHECK_SYMBOLS: Record<Check["status"], string> = {
  passed: "✓",
  warned: "!",
  failed: "✕",
  skipped: "–",
};

export function element(
  tag: string,
  className: string,
  ...children: (Node | string)[]
): HTMLElement {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export function button(className: string, label: string, message: Message): HTMLElement {
  const node = element("button", className, label);
  node.addEventListener("click", (event) => {
    // The second half of a double click would land on whatever has replaced the button.
    if (event.detail <= 1) {
      host.postMessage(message);
    }
  });
  return node;
}

export function pluralize(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A row of checks, each as a symbol and its name, with the detail on hover. */
export function checkBadges(checks: Check[]): HTMLElement {
  const badges = checks.map(({ name, status, detail }) => {
    const badge = element("span", status, `${CHECK_SYMBOLS[status]} ${name}`);
    badge.title = `${status}: ${detail}`;
    return badge;
  });
  return element("p", "marks", ...badges);
}
