/** The proposals that await a decision. Each is shown at its code, and one may be open in full. */

import * as vscode from "vscode";
import { plainText, notify, notifyOfKey } from "../notifications";
import type { Proposal } from "../protocol";
import type { Server } from "../server/server";
import type { EvidenceMessage, EvidenceState } from "./evidenceMessages";
import { ProposalView } from "./proposalView";
import { Threads } from "./threads";

export class Proposals {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private readonly pending = new Map<string, Proposal>();
  /** Maps each running follow-up to the run that it began from. */
  private readonly origins = new Map<string, { run: string; replaces: boolean }>();
  /** The run whose diff and evidence are open. Only the user opens them. */
  private opened: string | undefined;
  private lastVisited: string | undefined;
  private wasServing = false;
  /** Resolves once the latest follow-up's run id is known. Its proposal can arrive before that. */
  private followUpStarted: Promise<unknown> = Promise.resolve();
  private readonly threads = new Threads();
  private readonly view: ProposalView;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    context: vscode.ExtensionContext,
    log: vscode.LogOutputChannel,
    onMessage: (message: EvidenceMessage) => void,
  ) {
    this.view = new ProposalView(context, log, {
      onMessage,
      onClosedByUser: () => (this.opened = undefined),
    });
    this.subscriptions = vscode.Disposable.from(
      this.view,
      this.threads,
      server.onProposal((proposal) => this.followUpStarted.then(() => this.receive(proposal))),
      server.onDidChange(() => this.followServer()),
    );
  }

  waiting(): Proposal[] {
    return [...this.pending.values()].filter(({ status }) => status !== "running");
  }

  /**
   * The proposal that a link names, or else the one that the user is looking at.
   *
   * A key never decides on a change that is out of sight: it goes there instead.
   */
  async meant(run: string | undefined, verb: string): Promise<Proposal | undefined> {
    const named = run ?? (this.view.isVisible ? this.opened : undefined);
    if (named !== undefined) {
      return this.pending.get(named);
    }
    const inSight = this.waiting().filter((proposal) => this.threads.isOnScreen(proposal.run));
    if (inSight.length === 0) {
      await this.showNext();
    }
    return pick(inSight, `${verb} which change?`);
  }

  async showWaiting(): Promise<void> {
    const waiting = this.waiting();
    const chosen = await pick(waiting, "Show which change?");
    await (waiting.length ? chosen && this.show(chosen.run) : this.showNext());
  }

  async showNext(): Promise<void> {
    const runs = this.waiting().map(({ run }) => run);
    const next = runs[(runs.indexOf(this.lastVisited ?? "") + 1) % runs.length];
    if (next === undefined) {
      notify("info", "Tech Lead has no change waiting.");
    } else {
      await this.show(next);
    }
  }

  /** Opens the diff and the evidence, at a line of one of the files if that is given. */
  async open(run: string, uri?: string, line?: number): Promise<void> {
    const proposal = this.pending.get(run);
    if (proposal) {
      this.opened = run;
      await this.view.open(this.stateOf(proposal), uri, line);
    }
  }

  /** Starts a run from `proposal`. With `replaces`, its result takes the place of that. */
  async startFollowUp(
    { run }: Proposal,
    command: "techlead.revise" | "techlead.keepTest",
    argument: object,
    replaces = true,
  ): Promise<void> {
    this.followUpStarted = this.server
      .execute(command, { run, ...argument })
      .then((started) => started && this.origins.set(started, { run, replaces }));
    await this.followUpStarted;
    await this.refresh();
  }

  async discard(run: string): Promise<void> {
    await Promise.all([this.forget(run), this.server.execute("techlead.discard", { run })]);
  }

  /** The run that is working on a proposal: its own, or a follow-up. */
  activeRunFor(proposalRun: string) {
    return this.server.status?.runs.find(
      ({ run }) => run === proposalRun || this.origins.get(run)?.run === proposalRun,
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async receive(proposal: Proposal): Promise<void> {
    const { run } = proposal;
    const origin = this.origins.get(run);
    this.origins.delete(run);
    if (proposal.applied) {
      return this.closeApplied(proposal);
    }
    if (!hasContent(proposal)) {
      reportOutcome(proposal);
      return this.forget(run);
    }
    const isNew = (this.pending.get(run)?.status ?? "running") === "running";
    // The server keeps only the latest check.
    const earlierChecks = this.waiting().filter((own) => isNew && proposal.inPlace && own.inPlace);
    const hasFewerFiles = proposal.files.length < (this.pending.get(run)?.files.length ?? 0);
    this.pending.set(run, proposal);
    if ((origin && origin.run === this.opened) || (hasFewerFiles && run === this.opened)) {
      void this.open(run);
    }
    await Promise.all([this.refresh(), ...earlierChecks.map((own) => this.forget(own.run))]);
    const isInSight = run === this.opened || this.threads.isOnScreen(run);
    if (isNew && !isInSight && !proposal.restored && proposal.status !== "running") {
      notify("info", `${proposal.title} is ready to review.`, { Show: () => this.show(run) });
    }
    // A change that passed is not lost to a revision that did not.
    const keepsEarlier =
      proposal.status !== "ok" && this.pending.get(origin?.run ?? "")?.status === "ok";
    if (origin?.replaces && !keepsEarlier) {
      await this.discard(origin.run);
    }
  }

  private async closeApplied({ run, files }: Proposal): Promise<void> {
    const takeFocus = run === this.opened && this.view.hasFocus;
    await this.forget(run);
    const file = files.find(({ created }) => created) ?? files.find(({ deleted }) => !deleted);
    // A new file is empty on disk until it is saved, so it must not hide in a background tab.
    if (file && (takeFocus || file.created)) {
      const uri = vscode.Uri.parse(file.uri);
      const open = vscode.window.visibleTextEditors.find(
        ({ document }) => document.uri.toString() === uri.toString(),
      );
      await vscode.window.showTextDocument(uri, { viewColumn: open?.viewColumn, preview: false });
    }
  }

  private async show(run: string): Promise<void> {
    this.lastVisited = run;
    if (this.opened !== undefined && this.opened !== run) {
      await this.closeView();
    }
    if (!(await this.threads.reveal(run))) {
      await this.open(run);
    }
  }

  private async refresh(): Promise<void> {
    for (const proposal of this.pending.values()) {
      this.threads.show(this.stateOf(proposal));
    }
    void vscode.commands.executeCommand("setContext", "techlead.reviewing", this.pending.size > 0);
    this.changed.fire();
    const opened = this.pending.get(this.opened ?? "");
    if (opened) {
      await this.view.refresh(this.stateOf(opened));
    }
  }

  private async forget(run: string): Promise<void> {
    this.pending.delete(run);
    this.threads.remove(run);
    await Promise.all([run === this.opened && this.closeView(), this.refresh()]);
  }

  private closeView(): Promise<void> {
    this.opened = undefined;
    return this.view.close();
  }

  /** Runs end with their server. The next one is asked for the changes that were waiting. */
  private async followServer(): Promise<void> {
    const [was, is] = [this.wasServing, this.server.status !== undefined];
    this.wasServing = is;
    if (!is) {
      this.origins.clear();
      await Promise.all([...this.pending.keys()].map((run) => this.forget(run)));
    } else if (was) {
      await this.refresh();
    } else {
      const places = vscode.workspace.workspaceFolders ?? vscode.workspace.textDocuments;
      for (const { uri } of places.filter((place) => place.uri.scheme === "file")) {
        await this.server.execute("techlead.restore", { uri: uri.toString() });
      }
    }
  }

  private stateOf(proposal: Proposal): EvidenceState {
    const active = this.activeRunFor(proposal.run);
    return { proposal, busy: active?.message, checksSoFar: active?.checks ?? [] };
  }
}

async function pick(proposals: Proposal[], title: string): Promise<Proposal | undefined> {
  if (proposals.length < 2) {
    return proposals[0];
  }
  const items = [...proposals].reverse().map((proposal) => ({
    proposal,
    label: plainText(proposal.title),
    detail: plainText(proposal.reason),
  }));
  return (await vscode.window.showQuickPick(items, { title }))?.proposal;
}

function hasContent({ status, files, reply }: Proposal): boolean {
  return status !== "cancelled" && (files.length > 0 || (status === "refused" && reply !== ""));
}

function reportOutcome({ status, title, reason, explanation, needsKey }: Proposal): void {
  if (status === "cancelled") {
    vscode.window.setStatusBarMessage(plainText(`Cancelled ${title}`), 5000);
  } else if (needsKey) {
    notifyOfKey(`${title}. ${reason}`);
  } else {
    notify(
      status === "error" ? "error" : status === "refused" ? "warning" : "info",
      `${title}. ${reason}${explanation && ` The model says (not checked): “${explanation}”`}`,
    );
  }
}
