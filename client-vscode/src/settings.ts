/** The user's `techlead.*` settings and keys, in the shape that the server takes. */

import * as vscode from "vscode";
import { declaredSettingIds } from "./manifest";

const SECTION = "techlead";
const CLIENT_ONLY = "serverPath";

/** The providers that `techlead.baseUrl` may name, as the server knows them. */
export const PROVIDERS = [
  { label: "OpenAI", name: "openai", url: "https://api.openai.com/v1" },
  { label: "Anthropic", name: "anthropic", url: "https://api.anthropic.com/v1" },
  {
    label: "Gemini",
    name: "gemini",
    url: "https://generativelanguage.googleapis.com/v1beta/openai",
  },
  { label: "OpenRouter", name: "openrouter", url: "https://openrouter.ai/api/v1" },
];

export type ServerSettings = Record<string, unknown>;

/**
 * Reads a setting from the user's own settings, ignoring the workspace's.
 *
 * Machine scope only filters the exact names, so a workspace's `"techlead": {...}` would still be
 * merged into what `get` returns.
 */
function userValue(name: string): unknown {
  return vscode.workspace.getConfiguration(SECTION).inspect(name)?.globalValue;
}

export function userText(name: "baseUrl" | "model" | "serverPath"): string {
  const value = userValue(name);
  return typeof value === "string" ? value.trim() : "";
}

export async function setUserText(name: "baseUrl" | "model", value: string): Promise<void> {
  await vscode.workspace
    .getConfiguration(SECTION)
    .update(name, value || undefined, vscode.ConfigurationTarget.Global);
}

/** The endpoint's normalized URL, under which its key is stored, or "" if there is none. */
export function endpointUrl(baseUrl = userText("baseUrl")): string {
  const provider = PROVIDERS.find(({ name }) => name === baseUrl.toLowerCase());
  return provider?.url ?? baseUrl.replace(/\/+$/, "");
}

export function secretName(url: string): string {
  return `apiKey:${url}`;
}

/** Whether Set API key would mend a wrong key. A key in the environment overrules the editor's. */
export function canSetKey(): boolean {
  return endpointUrl() !== "" && !process.env.TECHLEAD_API_KEY;
}

/** A message about a wrong key, for beside that button: without the variable that it names. */
export function withoutKeyVariable(message: string): string {
  return message.replace(/ \([A-Z_]+_KEY\b[\w ]*\)/, "");
}

export async function readServerSettings(
  context: vscode.ExtensionContext,
): Promise<ServerSettings> {
  const settings: ServerSettings = {};
  for (const id of declaredSettingIds(context.extension)) {
    const name = id.slice(SECTION.length + 1);
    const value = userValue(name);
    if (name !== CLIENT_ONLY && value !== undefined) {
      setNested(settings, name, value);
    }
  }
  // Read in the same tick as the rest, so that the key belongs to the URL it is sent beside.
  const url = endpointUrl();
  return url ? { ...settings, apiKey: await context.secrets.get(secretName(url)) } : settings;
}

function setNested(settings: ServerSettings, dottedName: string, value: unknown): void {
  const [head = "", ...rest] = dottedName.split(".");
  if (rest.length === 0) {
    settings[head] = value;
  } else {
    setNested((settings[head] ??= {}) as ServerSettings, rest.join("."), value);
  }
}
