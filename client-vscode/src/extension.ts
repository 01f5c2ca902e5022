/** Joins the parts, and lists the commands. */

import * as vscode from "vscode";
import { cancelRun, checkChanges, startAction, startRefining, startReview } from "./actions";
import { clearApiKey, setApiKey } from "./apiKey";
import { Chat } from "./chat/chat";
import { chooseModel } from "./chooseModel";
import { Commanding } from "./commanding";
import { openExample } from "./example";
import { declaredActions } from "./manifest";
import { Review } from "./review/review";
import { Server } from "./server/server";
import { createStatusBar } from "./statusBar";
import { Tasks } from "./tasks/tasks";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Tech Lead", { log: true });
  const server: Server = new Server(context, log, () => Object.keys(commands));
  const review = new Review(server, context.extensionUri, log);
  const chat = new Chat(server, context.extensionUri, () => review.movedOn());
  const commanding = new Commanding(server, () => review.movedOn());
  const tasks = new Tasks(server, context.extensionUri);

  const commands: Record<string, (given: unknown) => unknown> = {
    ...tasks.commands(),
    "techlead.accept": () => review.accept(),
    "techlead.revise": () => review.revise(),
    // The lightbulb on a proposal's diagnostic names the run; the palette means the one on show.
    "techlead.discard": (given) => review.discard((given as { run?: string } | undefined)?.run),
    "techlead.showChange": () => review.showWaiting(),
    "techlead.review": () => startReview(server, "here"),
    "techlead.reviewChanges": () => startReview(server, "changes"),
    "techlead.ask": () => chat.open(),
    "techlead.explain": () => chat.explain(),
    "techlead.newConversation": () => chat.begin(),
    "techlead.resumeConversation": () => chat.resume(),
    "techlead.clearConversations": () => chat.clear(),
    "techlead.do": () => commanding.type(),
    "techlead.listen": () => commanding.listen(),
    "techlead.cancel": () => cancelRun(server),
    "techlead.chooseModel": () => chooseModel(context.secrets, server),
    "techlead.setApiKey": () => setApiKey(context.secrets),
    "techlead.clearApiKey": () => clearApiKey(context.secrets),
    "techlead.openExample": () => openExample(context),
    "techlead.restart": () => server.restart(),
  };
  const actions = declaredActions(context.extension);
  const starters: typeof commands = {
    "techlead.editWithAgent": () => startAction(server, actions, "edit", undefined, true),
    "techlead.refine": (given) => startRefining(server, given),
    "techlead.check": () => checkChanges(server, false),
    "techlead.checkRefactoring": () => checkChanges(server, true),
  };
  for (const { name } of actions) {
    starters[`techlead.${name}`] = (given) => startAction(server, actions, name, given);
  }
  for (const [command, start] of Object.entries(starters)) {
    commands[command] = (given) => {
      review.movedOn();
      return start(given);
    };
  }

  context.subscriptions.push(
    log,
    review,
    chat,
    commanding,
    tasks,
    createStatusBar(server, review),
    server.onProposal(({ applied }) => {
      if (applied) {
        void vscode.commands.executeCommand("setContext", "techlead.hasAccepted", true);
      }
    }),
    ...Object.entries(commands).map(([id, handler]) =>
      vscode.commands.registerCommand(id, handler),
    ),
  );
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
