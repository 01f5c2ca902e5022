/** The tab that hosts the evidence page. */

import * as vscode from "vscode";
import { loadWebview } from "../webviewHtml";
import type { EvidenceMessage, EvidenceState } from "./evidenceMessages";

export class EvidencePanel {
  private readonly panel: vscode.WebviewPanel;
  private state: EvidenceState | undefined;

  constructor(
    extensionUri: vscode.Uri,
    viewColumn: vscode.ViewColumn,
    onMessage: (message: EvidenceMessage) => void,
    onClosed: () => void,
  ) {
    this.panel = vscode.window.createWebviewPanel("techlead.evidence", "Evidence", {
      viewColumn,
      preserveFocus: true,
    });
    const { webview } = this.panel;
    loadWebview(webview, extensionUri, "evidence");
    webview.onDidReceiveMessage((message: EvidenceMessage) => {
      // The page loads again each time that its tab comes back into view.
      if (message.kind === "ready") {
        void webview.postMessage(this.state);
      } else {
        onMessage(message);
      }
    });
    this.panel.onDidDispose(onClosed);
  }

  get hasFocus(): boolean {
    return this.panel.active;
  }

  get isVisible(): boolean {
    return this.panel.visible;
  }

  show(state: EvidenceState): void {
    this.state = state;
    void this.panel.webview.postMessage(state);
  }

  dispose(): void {
    this.panel.dispose();
  }
}
