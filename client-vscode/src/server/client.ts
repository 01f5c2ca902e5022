/** Builds the language client, and turns off what it would do on its own that is unsafe here. */

import * as readline from "node:readline";
import * as vscode from "vscode";
import {
  CloseAction,
  type ErrorHandler,
  LanguageClient,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
  ShowMessageRequest,
  type StaticFeature,
} from "vscode-languageclient/node";
import { notify, notifyOfKey } from "../notifications";
import type { ServerSettings } from "../settings";

export interface ClientOptions {
  program: string;
  cwd: string;
  log: vscode.LogOutputChannel;
  /** Returns the current settings. Called again when the library restarts a crashed server. */
  settings: () => ServerSettings;
  /** The commands that the extension registers itself. */
  ownCommands: readonly string[];
}

export function createClient({
  program,
  cwd,
  log,
  settings,
  ownCommands,
}: ClientOptions): LanguageClient {
  const toLog = (input: NodeJS.ReadableStream) =>
    void readline.createInterface({ input }).on("line", (line) => log.info(line));
  const client = new QuietClient(
    "techlead",
    "Tech Lead",
    { command: program, args: ["serve"], options: { cwd } },
    {
      documentSelector: [
        { language: "python", scheme: "file" },
        { language: "python", notebook: { scheme: "file", pattern: "**/*.ipynb" } },
        { pattern: "**/{techlead,pyproject}.toml", scheme: "file" },
      ],
      initializationOptions: () => ({ settings: settings() }),
      initializationFailedHandler: () => false,
      outputChannel: log,
      traceOutputChannel: withoutTracing(log),
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      stdioOptions: { stdout: toLog, stderr: toLog },
      middleware: {
        // The status bar item shows each run, as text. The library would show it again, with links.
        handleWorkDoneProgress: (token, progress, next) => {
          if (progress.kind === "end") {
            next(token, progress);
          }
        },
      },
    },
  );
  client.registerFeature(proposalsFeature(ownCommands));
  client.onNotification(ShowMessageNotification.type, ({ type, message }) =>
    notify(
      type === MessageType.Error ? "error" : type === MessageType.Warning ? "warning" : "info",
      message,
    ),
  );
  client.onNotification("techlead/keyError", ({ message }: { message: string }) =>
    notifyOfKey(message),
  );
  // A notification would fold a command's lines together, and cut it short.
  client.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
    const [question = "", ...rest] = message.trim().split("\n\n");
    // A dialog would merge runs of spaces.
    const detail = rest.join("\n\n").replace(/^ | (?= )|(?<= ) /gm, "\u00a0");
    const options = { modal: true, detail };
    return (await vscode.window.showWarningMessage(question, options, ...actions)) ?? null;
  });
  return client;
}

/**
 * A client that logs its errors without notifications, and does not retry a server that never
 * started. By default the library starts a broken install five times, and notifies each time.
 */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  override createDefaultErrorHandler(maxRestartCount?: number): ErrorHandler {
    const defaultHandler = super.createDefaultErrorHandler(maxRestartCount);
    return {
      error: (...details) => defaultHandler.error(...details),
      closed: () =>
        this.initializeResult ? defaultHandler.closed() : { action: CloseAction.DoNotRestart },
    };
  }
}

/**
 * Wraps the log in a channel whose level stays at Info.
 *
 * The library traces messages once its channel's level is Trace, in as much detail as a workspace
 * setting asks for. Those messages hold the API key.
 */
function withoutTracing(log: vscode.LogOutputChannel): vscode.LogOutputChannel {
  return Object.create(log, {
    logLevel: { value: vscode.LogLevel.Info },
    onDidChangeLogLevel: { value: () => vscode.Disposable.from() },
  }) as vscode.LogOutputChannel;
}

/** Tells the server that this client shows proposals itself, and keeps the extension's commands. */
function proposalsFeature(ownCommands: readonly string[]): StaticFeature {
  return {
    fillClientCapabilities(capabilities) {
      const showsRuff = vscode.extensions.getExtension("charliermarsh.ruff") !== undefined;
      const techlead = { proposals: true, freshness: true, keyErrors: true, showsRuff };
      capabilities.experimental = { techlead };
    },
    // The library registers the server's commands, but only while it runs, and a second
    // registration throws. Those on menus must always exist, to report a missing server.
    preInitialize({ executeCommandProvider: provider }) {
      if (provider) {
        provider.commands = provider.commands.filter((id) => !ownCommands.includes(id));
      }
    },
    initialize: () => undefined,
    clear: () => undefined,
    getState: () => ({ kind: "static" }),
  };
}
