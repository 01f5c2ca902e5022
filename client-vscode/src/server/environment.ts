/** Installs the bundled server into a virtual environment in the extension's storage. */

import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as readline from "node:readline";
import * as vscode from "vscode";
import { onPath, programName } from "./programs";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 11))";
/** The file that marks a complete install. It is rewritten at each start, to record the use. */
const READY_FILE = "ready";
/** How long an unused environment is kept. Another window may be running or installing it. */
const MAX_UNUSED_MS = 14 * 24 * 60 * 60 * 1000;

interface Installation {
  folder: string;
  wheel: string;
  log: vscode.LogOutputChannel;
  signal: AbortSignal;
  report: (message: string) => void;
}

export async function bundledServer(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
): Promise<string> {
  const wheel = await findWheel(context.asAbsolutePath("dist/server"));
  const digest = createHash("sha256").update(await fs.readFile(wheel));
  const home = path.join(context.globalStorageUri.fsPath, "environments");
  const prefix = path.join(home, `${digest.digest("hex").slice(0, 10)}-`);
  await fs.mkdir(home, { recursive: true });

  let folder: string | undefined;
  for (const candidate of (await fs.readdir(home)).map((name) => path.join(home, name))) {
    const ready = await fs.stat(path.join(candidate, READY_FILE)).catch(() => undefined);
    const used = ready ?? (await fs.stat(candidate).catch(() => undefined));
    if (!folder && ready && candidate.startsWith(prefix) && (await isUsable(candidate))) {
      folder = candidate;
    } else if (used && Date.now() - used.mtimeMs > MAX_UNUSED_MS) {
      await remove(candidate);
    }
  }
  folder ??= await create(context, await fs.mkdtemp(prefix), wheel, log);
  await fs.writeFile(path.join(folder, READY_FILE), new Date().toISOString());
  return programIn(folder, "techlead");
}

/** Whether an environment still works. Removing or upgrading its base Python breaks it. */
function isUsable(folder: string): Promise<boolean> {
  return new Promise((resolve) =>
    execFile(programIn(folder, "python"), ["-I", "-c", "import techlead"], (error) =>
      resolve(!error),
    ),
  );
}

async function findWheel(folder: string): Promise<string> {
  const name = (await fs.readdir(folder).catch(() => [])).find((file) => file.endsWith(".whl"));
  if (!name) {
    throw new Error(
      "This build of the extension has no server in it: build it with `make vscode`.",
    );
  }
  return path.join(folder, name);
}

async function create(
  context: vscode.ExtensionContext,
  folder: string,
  wheel: string,
  log: vscode.LogOutputChannel,
): Promise<string> {
  const controller = new AbortController();
  context.subscriptions.push({ dispose: () => controller.abort() });
  const location = vscode.ProgressLocation.Notification;
  try {
    await vscode.window.withProgress(
      { location, title: "Setting up Tech Lead", cancellable: true },
      (progress, token) => {
        token.onCancellationRequested(() => controller.abort());
        const report = (message: string) => progress.report({ message });
        return install({ folder, wheel, log, signal: controller.signal, report });
      },
    );
    return folder;
  } catch (error) {
    await remove(folder);
    throw controller.signal.aborted
      ? new Error("Setting up Tech Lead was cancelled: restart it to try again.")
      : error;
  }
}

async function install(installation: Installation): Promise<void> {
  installation.report("making its Python environment");
  await makeEnvironment(installation);
  installation.report("fetching its packages, once");
  const pins = path.join(path.dirname(installation.wheel), "constraints.txt");
  const pip = ["-m", "pip", "install", "--no-input", "--disable-pip-version-check"];
  if (
    !(await pythonSucceeds(installation, programIn(installation.folder, "python"), [
      ...pip,
      "-c",
      pins,
      installation.wheel,
    ]))
  ) {
    throw new Error(
      "pip could not install Tech Lead's packages, and the log says why: " +
        "check the network and the free disk space, then restart.",
    );
  }
}

async function makeEnvironment(installation: Installation): Promise<void> {
  let supported: string | undefined;
  for (const name of PYTHONS) {
    for await (const python of onPath(name, installation.log)) {
      if (await pythonSucceeds(installation, python, ["-c", VERSION_CHECK])) {
        supported = python;
        if (
          await pythonSucceeds(installation, python, ["-m", "venv", "--clear", installation.folder])
        ) {
          return;
        }
      }
    }
  }
  throw new Error(
    supported
      ? `${supported} cannot make a virtual environment: install its venv module ` +
          "(python3-venv on Debian and Ubuntu), then restart."
      : "Tech Lead needs Python 3.11 or later, and there is none on PATH: " +
          "install it and reopen VS Code, or set techlead.serverPath.",
  );
}

/** Whether a Python command succeeds. It runs isolated, where no project can affect it. */
function pythonSucceeds(
  installation: Installation,
  python: string,
  args: string[],
): Promise<boolean> {
  const { folder, log, signal } = installation;
  signal.throwIfAborted();
  const child = spawn(python, ["-I", ...args], { cwd: path.dirname(folder), signal });
  for (const input of [child.stdout, child.stderr]) {
    readline.createInterface({ input }).on("line", (line) => {
      log.info(line);
      const name = /^Collecting ([\w.-]+)/.exec(line)?.[1];
      if (name ?? line.startsWith("Installing collected")) {
        installation.report(name ? `fetching ${name}` : "installing its packages");
      }
    });
  }
  child.on("error", (error) => log.warn(error.message));
  return new Promise((resolve) => child.on("close", (status) => resolve(status === 0)));
}

function programIn(folder: string, name: string): string {
  return path.join(folder, process.platform === "win32" ? "Scripts" : "bin", programName(name));
}

function remove(folder: string): Promise<void> {
  return fs.rm(folder, { recursive: true, force: true }).catch(() => undefined);
}
