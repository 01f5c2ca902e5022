/** The interpreter that the user has chosen in the Python extension, if that is installed. */

import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";

/** Calls `onChoice` now and at each change, with undefined unless exactly one folder is open. */
export async function watchInterpreter(
  context: vscode.ExtensionContext,
  onChoice: (python: string | undefined) => void,
): Promise<void> {
  if (!vscode.extensions.getExtension(PVSC_EXTENSION_ID)) {
    return;
  }
  const { environments } = await PythonExtension.api();
  let latestRequest = 0;
  const report = async () => {
    const request = ++latestRequest;
    const [folder, secondFolder] = vscode.workspace.workspaceFolders ?? [];
    const chosen =
      !folder || secondFolder
        ? undefined
        : await environments.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
    if (request === latestRequest) {
      onChoice(chosen?.executable.uri?.fsPath);
    }
  };
  context.subscriptions.push(
    environments.onDidChangeActiveEnvironmentPath(report),
    vscode.workspace.onDidChangeWorkspaceFolders(report),
  );
  await report();
}
