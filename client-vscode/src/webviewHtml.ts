/** Sets a webview's fixed HTML. All content arrives as messages, and nothing remote can load. */

import * as vscode from "vscode";

export function loadWebview(webview: vscode.Webview, extensionUri: vscode.Uri, name: string): void {
  const dist = vscode.Uri.joinPath(extensionUri, "dist");
  const assetUri = (suffix: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, name + suffix)).toString();
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
  webview.html = `<!DOCTYPE html>
    <html lang="en">
      <head>
        <meta http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
        <link rel="stylesheet" href="${assetUri(".css")}">
      </head>
      <body><script src="${assetUri(".js")}"></script></body>
    </html>`;
}
