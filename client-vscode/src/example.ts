/** Opens the walkthrough's example file. */

import * as vscode from "vscode";

export async function openExample(context: vscode.ExtensionContext): Promise<void> {
  const { fs } = vscode.workspace;
  const folder = vscode.Uri.joinPath(context.globalStorageUri, "example");
  const file = vscode.Uri.file(vscode.Uri.joinPath(folder, "shop.py").fsPath);
  const exists = await fs.stat(file).then(Boolean, () => false);
  if (!exists) {
    // A techlead.toml makes the folder a project of its own.
    await fs.writeFile(vscode.Uri.joinPath(file, "..", "techlead.toml"), new Uint8Array());
    await fs.copy(vscode.Uri.file(context.asAbsolutePath("dist/shop.py")), file);
  }
  const document = await vscode.workspace.openTextDocument(file);
  const stub = document.positionAt(document.getText().indexOf("def "));
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(stub, stub) });
}
