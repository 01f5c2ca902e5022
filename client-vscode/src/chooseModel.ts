/** The Choose model command, which sets `techlead.baseUrl` and `techlead.model`. */

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { type Choice, chooseAtEndpoint } from "./endpointTrial";
import { askForText, plainText, notify } from "./notifications";
import type { Server } from "./server/server";
import { endpointUrl, PROVIDERS, secretName, setUserText, userText } from "./settings";

const STATUS_DELAY_MS = 2000;

interface Option extends vscode.QuickPickItem {
  /** Returns a model on this machine, or else an endpoint's base URL. */
  choose: () => Choice | string | Promise<Choice | string | undefined>;
}

const OPTIONS: Option[] = [
  {
    label: "Embedded model",
    detail: "Runs on this machine with no key. Downloaded on first use.",
    choose: () => ({ baseUrl: "", model: "" }),
  },
  {
    label: "Larger embedded model",
    description: "qwen2.5-coder-7b",
    detail: "Better and slower, with a larger download.",
    choose: () => ({ baseUrl: "", model: "qwen2.5-coder-7b" }),
  },
  {
    label: "SmolLM3 embedded model",
    description: "smollm3-3b",
    detail: "Between those two in size, with a 6.2 GB download. As a judge, it only warns.",
    choose: () => ({ baseUrl: "", model: "smollm3-3b" }),
  },
  { label: "Your own GGUF file…", detail: "Runs on this machine.", choose: chooseFile },
  ...PROVIDERS.map(({ label, name, url }) => ({
    label: `${label}…`,
    detail: `Sends code to ${new URL(url).host}.`,
    choose: () => name,
  })),
  {
    label: "Other endpoint…",
    detail: "Ollama, vLLM, LM Studio, Azure or any other OpenAI-compatible server.",
    choose: chooseEndpoint,
  },
];

export async function chooseModel(secrets: vscode.SecretStorage, server: Server): Promise<void> {
  const { status } = server;
  const option = await vscode.window.showQuickPick(OPTIONS, {
    title: "Tech Lead: Choose model",
    placeHolder: status
      ? plainText(`Now ${status.model}. Code goes to: ${status.destination}`)
      : "",
  });
  const chosen = await option?.choose();
  const choice =
    typeof chosen === "string" ? await chooseAtEndpoint(chosen, secrets, server) : chosen;
  if (!choice) {
    return;
  }
  if (choice.key) {
    await secrets.store(secretName(endpointUrl(choice.baseUrl)), choice.key);
  }
  await setUserText("baseUrl", choice.baseUrl);
  await setUserText("model", choice.model);
  await vscode.commands.executeCommand("setContext", "techlead.hasChosenModel", true);
  if (!choice.baseUrl) {
    await warnIfOverridden(server);
  }
}

/**
 * Warns if the config file or the environment still sends code to an endpoint.
 * An empty URL only means "not set here", and the user has just read "runs on this machine".
 */
async function warnIfOverridden(server: Server): Promise<void> {
  // The server says nothing when its status stays the same, so there is no message to wait for.
  await setTimeout(STATUS_DELAY_MS);
  const { status } = server;
  if (status && !status.problem && !status.destination.includes("embedded") && !endpointUrl()) {
    notify(
      "warning",
      `Code still goes to ${status.destination}: remove base_url from Tech Lead's config file, ` +
        "or unset TECHLEAD_BASE_URL.",
    );
  }
}

async function chooseFile(): Promise<Choice | undefined> {
  const files = await vscode.window.showOpenDialog({
    title: "GGUF model",
    filters: { GGUF: ["gguf"] },
  });
  return files?.[0] && { baseUrl: "", model: files[0].fsPath };
}

async function chooseEndpoint(): Promise<string | undefined> {
  const isUrl = (text: string) => /^https?:\/\/[^\s/]\S*$/i.test(text.trim());
  const current = userText("baseUrl");
  return askForText({
    title: "Tech Lead: Endpoint",
    prompt: "The base URL. Your code is sent there.",
    placeHolder: "http://localhost:11434/v1",
    value: isUrl(current) ? current : "",
    validateInput: (text) =>
      isUrl(text) ? undefined : "Give a URL that starts with http:// or https://.",
  });
}
