/** Finds the `techlead` program, logging each step. */

import * as os from "node:os";
import * as path from "node:path";
import type * as vscode from "vscode";
import { userText } from "../settings";
import { bundledServer } from "./environment";
import { isProgram, onPath } from "./programs";

/** Returns the program's path, or throws an error whose message gives the remedy. */
export async function locateServer(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
): Promise<string> {
  const setting = userText("serverPath");
  if (setting) {
    log.info(`techlead.serverPath is ${setting}`);
    return fromSetting(setting);
  }
  log.info("techlead.serverPath is not set: looking for techlead on PATH");
  for await (const program of onPath("techlead", log)) {
    return program;
  }
  log.info("It is not on PATH: using the extension's own");
  return bundledServer(context, log);
}

async function fromSetting(setting: string): Promise<string> {
  const file = setting.replace(/^~(?=[\\/])/, () => os.homedir());
  if (path.isAbsolute(file) && (await isProgram(file))) {
    return file;
  }
  throw new Error(
    `techlead.serverPath (${setting}) is not the absolute path of a program: correct it, ` +
      "or clear it to use the extension's own.",
  );
}
