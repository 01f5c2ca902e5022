/** The conversation in the side bar. */

import * as path from "node:path";
import * as vscode from "vscode";
import { type EditRequest, selectionIn } from "../actions";
import { plainText, notify } from "../notifications";
import { progressOf } from "../liveChecks";
import { loadWebview } from "../webviewHtml";
import type { Answer, Conversations, SnippetTarget, Turn } from "../protocol";
import type { Server } from "../server/server";
import { canSetKey, withoutKeyVariable } from "../settings";
import type { ChatMessage, ChatState } from "./chatMessages";
import { isRunning, unsent, withStoredTurns } from "./entries";

const VIEW = "techlead.conversation";
const RELOAD_DELAY_MS = 500;

interface Question extends Partial<EditRequest> {
  question: string;
  free?: boolean;
  refine?: boolean;
}

export class Chat implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private entries: (Turn | Answer)[] = [];
  private conversations: Conversations["conversations"] = [];
  /** Whether the user has asked for a new conversation, which the server has yet to begin. */
  private wantsNew = false;
  /** What each of this window's questions sent, by run, for Retry. */
  private readonly requests = new Map<string, Question>();
  private attachment: EditRequest | undefined;
  private editor = vscode.window.activeTextEditor;
  private focusRequests = 0;
  private shownDestination: string | undefined;
  private reloadTimer: NodeJS.Timeout | undefined;
  private hasLoaded = false;
  private afterListing: (() => void) | undefined;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly extensionUri: vscode.Uri,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider(VIEW, this),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        this.editor = selectionIn(editor) ? editor : this.editor;
        this.render();
      }),
      vscode.window.onDidChangeTextEditorSelection(() => this.renderIfDestinationMoved()),
      vscode.workspace.onDidCloseTextDocument(() => this.renderIfDestinationMoved()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.followFile(document.uri)),
      server.onProposal(({ applied }) => applied && this.scheduleReload()),
      server.onAnswer((answer) => this.receiveAnswer(answer)),
      server.onConversations((conversations) => this.receiveConversations(conversations)),
      server.onDidChange(() => this.syncWithServer()),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    loadWebview(view.webview, this.extensionUri, "chat");
    view.webview.onDidReceiveMessage((message: ChatMessage) => this.handleMessage(message));
    view.onDidDispose(() => (this.view = undefined));
    this.syncWithServer();
  }

  /** Focuses the input box, and attaches any selection. */
  async open(): Promise<void> {
    this.attachment = this.editor?.selection.isEmpty ? undefined : selectionIn(this.editor);
    this.focusRequests += 1;
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.render();
  }

  async explain(): Promise<void> {
    this.attachment = selectionIn(this.editor);
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    await this.ask({ question: "" });
  }

  async newConversation(): Promise<void> {
    this.wantsNew = true;
    this.entries = this.entries.filter(isRunning);
    if (this.projectUri) {
      await this.send("conversations", { new: true });
    }
    await this.open();
  }

  async resume(): Promise<void> {
    const listed = new Promise<void>((resolve) => (this.afterListing = resolve));
    if (!(await this.send("conversations", {}))) {
      return;
    }
    await listed;
    const items = this.conversations.map(({ id, title, updated }) => ({
      id,
      label: plainText(title),
      description: new Date(updated).toLocaleString(),
    }));
    const placeHolder = items.length ? "" : "This project has no conversations.";
    const chosen = await vscode.window.showQuickPick(items, { title: "Resume", placeHolder });
    if (chosen) {
      this.wantsNew = false;
      this.entries = [];
      await this.send("conversations", { conversation: chosen.id });
      await this.open();
    }
  }

  async clear(): Promise<void> {
    const [thisOne, all] = ["This one", "All in this project"];
    const conversation = this.entries.findLast((entry) => !isRunning(entry))?.conversation;
    const answer = await vscode.window.showWarningMessage(
      "Delete which conversations? This cannot be undone.",
      { modal: true },
      ...(conversation ? [thisOne, all] : [all]),
    );
    if (answer) {
      this.wantsNew = true;
      this.entries = [];
      await this.send("conversations", {
        clear: true,
        new: true,
        ...(answer === thisOne && { conversation }),
      });
    }
  }

  dispose(): void {
    clearTimeout(this.reloadTimer);
    this.subscriptions.dispose();
  }

  private async handleMessage(message: ChatMessage): Promise<void> {
    switch (message.kind) {
      case "ask":
        await this.ask({ question: message.question, free: message.free, refine: message.refine });
        break;
      case "stop":
        for (const { run } of this.entries.filter(isRunning)) {
          await this.server.execute("techlead.cancel", { run });
        }
        break;
      case "copy":
        await vscode.env.clipboard.writeText(message.code);
        vscode.window.setStatusBarMessage("Copied", 2000);
        break;
      case "apply":
        await this.apply(message.code, message.target);
        break;
      case "retry":
        await this.retry(message.run);
        break;
      case "setKey":
        await vscode.commands.executeCommand("techlead.setApiKey");
        break;
      case "open":
        await this.reveal(message.uri, message.line);
        break;
      case "detach":
        this.attachment = undefined;
    }
    this.render();
  }

  private async ask(question: Question): Promise<void> {
    const target = this.attachment && { uri: this.attachment.uri, range: this.attachment.range };
    this.attachment = undefined;
    await this.sendQuestion({ ...question, ...target });
  }

  private async sendQuestion(question: Question): Promise<void> {
    let run = await this.send("ask", { ...question, new: this.wantsNew });
    if (!run) {
      const entry = unsent(question.question);
      this.entries.push(entry);
      run = entry.run;
    }
    this.requests.set(run, question);
    this.render();
  }

  private async retry(run: string): Promise<void> {
    const question = this.requests.get(run);
    if (question && !this.entries.some(isRunning)) {
      this.requests.delete(run);
      this.entries = this.entries.filter((entry) => !("run" in entry && entry.run === run));
      await this.sendQuestion(question);
    }
  }

  /** Goes to the code that the snippet rewrites, since that is where its change will show. */
  private async apply(code: string, target: SnippetTarget | null): Promise<void> {
    const isKnown = this.entries.some(({ snippets }) =>
      snippets.some((snippet) => snippet.target?.uri === target?.uri),
    );
    const selection = this.editor?.document.isClosed ? undefined : selectionIn(this.editor);
    if (target && isKnown) {
      const { uri, line, symbol } = target;
      const at = { line: line - 1, character: 0 };
      await showLine(uri, line);
      await this.send("applySnippet", { uri, range: { start: at, end: at }, code, symbol });
    } else if (selection) {
      await this.send("applySnippet", { uri: selection.uri, range: selection.range, code });
    } else {
      notify("warning", "Put the cursor in the Python file that the snippet is for.");
    }
  }

  private async reveal(uri: string, line: number): Promise<void> {
    if (this.entries.some(({ citations }) => citations.some((cited) => cited.uri === uri))) {
      await showLine(uri, line);
    }
  }

  /** A URI in the current project: the last active Python file, or else the workspace folder. */
  private get projectUri(): string | undefined {
    return selectionIn(this.editor)?.uri ?? vscode.workspace.workspaceFolders?.[0]?.uri.toString();
  }

  private async send(command: string, argument: object): Promise<string | undefined> {
    const uri = this.projectUri;
    if (!uri) {
      notify("warning", "Tech Lead answers about a project: open a folder or a Python file first.");
      return undefined;
    }
    return this.server.execute(`techlead.${command}`, { uri, ...argument });
  }

  private receiveAnswer(answer: Answer): void {
    const index = this.entries.findIndex((entry) => "run" in entry && entry.run === answer.run);
    this.entries.splice(index < 0 ? this.entries.length : index, 1, answer);
    // A command belongs to no conversation, and nobody has opened the view for it.
    if (!answer.conversation && index < 0 && !this.view?.visible) {
      void vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
    }
    if (answer.status === "ok" && answer.mode !== "edit" && answer.conversation) {
      this.wantsNew = false;
    }
    this.render();
  }

  private receiveConversations({ conversations, turns }: Conversations): void {
    this.conversations = conversations;
    if (this.afterListing) {
      this.afterListing();
      this.afterListing = undefined;
    } else if (this.wantsNew) {
      // Turns are the old conversation's, until the server has begun the new one.
      this.wantsNew = turns.length > 0;
    } else {
      this.entries = withStoredTurns(this.entries, turns);
    }
    this.render();
  }

  /** Undoing an accepted change alters what its turn says. */
  private followFile(file: vscode.Uri): void {
    const isCited = ({ uri }: { uri: string }) => uri === file.toString();
    if (this.entries.some(({ mode, citations }) => mode === "edit" && citations.some(isCited))) {
      this.scheduleReload();
    }
  }

  private scheduleReload(): void {
    clearTimeout(this.reloadTimer);
    this.reloadTimer = setTimeout(() => {
      if (this.hasLoaded && this.server.status && !this.server.status.problem && this.projectUri) {
        void this.send("conversations", {});
      }
    }, RELOAD_DELAY_MS);
  }

  private syncWithServer(): void {
    if (!this.server.status) {
      const reason = "The server stopped.";
      this.entries = this.entries.map((entry) =>
        isRunning(entry) ? { ...entry, status: "error", reason } : entry,
      );
    } else if (this.view && !this.hasLoaded && this.projectUri) {
      this.hasLoaded = true;
      void this.send("conversations", {});
    }
    this.render();
  }

  /** Where a snippet goes that rewrites no known code. */
  private get destination(): string | undefined {
    const { document, selection } = this.editor ?? {};
    if (!document || document.isClosed || !selectionIn(this.editor)) {
      return undefined;
    }
    const name = path.posix.basename(document.uri.path);
    return `${selection?.isEmpty ? "at the cursor" : "to the selection"} in ${name}`;
  }

  private renderIfDestinationMoved(): void {
    if (this.destination !== this.shownDestination) {
      this.render();
    }
  }

  private render(): void {
    const running = this.entries.find(isRunning);
    const going = this.server.status?.runs.find(({ run }) => run === running?.run);
    const file =
      this.attachment && vscode.workspace.asRelativePath(vscode.Uri.parse(this.attachment.uri));
    const state: ChatState = {
      entries: this.entries.map((entry) => {
        if (!("run" in entry)) {
          return entry;
        }
        const needsKey = entry.needsKey && canSetKey();
        const reason = needsKey ? withoutKeyVariable(entry.reason) : entry.reason;
        const hasFailed = ["error", "refused", "cancelled"].includes(entry.status);
        // A refused change is revised at the code.
        const canRetry = hasFailed && entry.mode !== "edit" && this.requests.has(entry.run);
        return { ...entry, reason, needsKey, canRetry };
      }),
      destination: (this.shownDestination = this.destination),
      busy: running && (going ? progressOf(going) : "Working"),
      attachment: this.attachment && `${file}:${this.attachment.range.start.line + 1}`,
      focusRequests: this.focusRequests,
    };
    void this.view?.webview.postMessage(state);
  }
}

async function showLine(uri: string, line: number): Promise<void> {
  const selection = new vscode.Range(line - 1, 0, line - 1, 0);
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection });
}
