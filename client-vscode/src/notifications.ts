/** Notifications, input boxes, and the escaping of untrusted text for VS Code's widgets. */

import * as vscode from "vscode";
import { canSetKey, withoutKeyVariable } from "./settings";

/**
 * Escapes text so that VS Code shows it literally.
 *
 * Notifications and prompts turn `[a](command:b)` into a link, and labels turn `$(a)` into an icon.
 * Neither has an escape that works everywhere, so a zero-width space breaks the syntax.
 */
export function plainText(text: string): string {
  return text.replace(/[\]$](?=\()/g, "$&\u200b");
}

type Buttons = Record<string, () => unknown>;

/** Shows a notification. It is not awaited, since the user may ignore it indefinitely. */
export function notify(
  level: "info" | "warning" | "error",
  text: string,
  buttons: Buttons = {},
): void {
  const show = {
    info: vscode.window.showInformationMessage,
    warning: vscode.window.showWarningMessage,
    error: vscode.window.showErrorMessage,
  }[level];
  void show(plainText(text), ...Object.keys(buttons)).then((label) => label && buttons[label]?.());
}

/** Reports a key that was refused or missing, with a button if that can mend it. */
export function notifyOfKey(text: string): void {
  if (canSetKey()) {
    notify("error", withoutKeyVariable(text), {
      "Set API key": () => vscode.commands.executeCommand("techlead.setApiKey"),
    });
  } else {
    notify("error", text);
  }
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Asks for a line that is not blank. Undefined if the user cancels. */
export async function askForText(options: vscode.InputBoxOptions): Promise<string | undefined> {
  const answer = await vscode.window.showInputBox({
    ignoreFocusOut: true,
    ...options,
    title: plainText(options.title ?? "Tech Lead"),
    prompt: plainText(options.prompt ?? ""),
  });
  return answer?.trim() || undefined;
}
