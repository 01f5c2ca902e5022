/** The status bar items: the model and its destination, the runs and their checks, the proposals. */

import * as vscode from "vscode";
import { progressOf, resultsSoFar } from "./liveChecks";
import { plainText } from "./notifications";
import type { Proposals } from "./proposals/proposals";
import type { Run } from "./protocol";
import type { Server } from "./server/server";

const MAX_LABEL_LENGTH = 60;
const MAX_SUMMARY_LENGTH = 50;
const CHECK_ICONS = { passed: "check", warned: "warning", failed: "error", skipped: "dash" };

export function createStatusBar(server: Server, proposals: Proposals): vscode.Disposable {
  const model = createItem("model", "Tech Lead model", 100);
  const running = createItem("running", "Tech Lead runs", 101);
  const waiting = createItem("waiting", "Tech Lead changes", 102);
  const checks = createItem("checks", "Tech Lead checks so far", 103);
  running.command = "techlead.cancel";
  waiting.command = "techlead.showChange";

  const update = () => {
    showModel(model, server);
    showRuns(running, server);
    showChecks(checks, server);
    const count = proposals.waiting().length;
    waiting.text = `$(diff) ${count} to review`;
    waiting.tooltip = "Tech Lead: show a waiting change";
    waiting[count > 0 ? "show" : "hide"]();
  };
  update();
  return vscode.Disposable.from(
    model,
    running,
    waiting,
    checks,
    server.onDidChange(update),
    proposals.onDidChange(update),
  );
}

function createItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Right, priority);
  item.name = name;
  return item;
}

function showModel(item: vscode.StatusBarItem, { status, failure }: Server): void {
  const problem = failure ?? status?.problem;
  item.backgroundColor = problem
    ? new vscode.ThemeColor("statusBarItem.errorBackground")
    : undefined;
  if (!status) {
    item.text = failure ? "$(error) Tech Lead: not running" : "$(loading~spin) Tech Lead";
    item.tooltip = failure ? `${failure}\nClick to restart.` : "Tech Lead is starting.";
    item.command = "techlead.restart";
  } else if (status.problem) {
    item.text = "$(warning) Tech Lead: check settings";
    item.tooltip = status.problem;
    item.command = {
      command: "workbench.action.openSettings",
      title: "Settings",
      arguments: ["techlead."],
    };
  } else {
    item.text = `$(shield) ${label(status.model)} · ${label(status.destination)}`;
    const lines = [
      `Tech Lead's model: ${status.model}`,
      `Code goes to: ${status.destination}`,
      status.hint,
    ];
    item.tooltip = [...lines, "Click to choose another."].filter(Boolean).join("\n");
    item.command = "techlead.chooseModel";
  }
  item.show();
}

function showRuns(item: vscode.StatusBarItem, { status }: Server): void {
  const runs = status?.runs ?? [];
  const [first] = runs;
  if (!first) {
    item.hide();
    return;
  }
  const summary = runs.length > 1 ? `${runs.length} runs` : summaryOf(first);
  item.text = `$(loading~spin) ${summary} $(stop-circle) Cancel`;
  item.tooltip = [
    ...runs.map((run) => `${run.title}: ${progressOf(run)}`),
    "Click to cancel.",
  ].join("\n");
  item.show();
}

/** VS Code hides an item that does not fit, and Cancel with it, so the title gives way. */
function summaryOf({ title, message, checks }: Run): string {
  const hasRoom = checks.length === 0 && title.length + message.length <= MAX_SUMMARY_LENGTH;
  return hasRoom ? `${label(title)} · ${label(message)}` : label(message);
}

function showChecks(item: vscode.StatusBarItem, { status }: Server): void {
  const [run, another] = status?.runs ?? [];
  const checks = run && !another ? run.checks : [];
  const groups = Object.entries(CHECK_ICONS).flatMap(([result, icon]) => {
    const names = checks.filter((check) => check.status === result).map(({ name }) => name);
    return names.length ? [`$(${icon}) ${names.join(", ")}`] : [];
  });
  item.text = groups.join(" ");
  item.tooltip = `So far: ${resultsSoFar(checks)}`;
  item[groups.length > 0 ? "show" : "hide"]();
}

function label(text: string): string {
  const line = text.replace(/\s+/g, " ");
  return plainText(
    line.length > MAX_LABEL_LENGTH ? `${line.slice(0, MAX_LABEL_LENGTH - 1)}…` : line,
  );
}
