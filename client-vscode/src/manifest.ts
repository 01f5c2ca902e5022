/** Reads the actions and the settings that the extension's package.json declares. */

import type * as vscode from "vscode";

// `make docs` writes the server's actions into these two groups of the submenu.
const PLAIN_GROUP = "1_named";
const INSTRUCTION_GROUP = "2_free";

interface Contributions {
  commands: { command: string; title: string }[];
  menus: { "techlead.actions": { command: string; group: string }[] };
  configuration: { properties: Record<string, unknown> };
}

/** One of the server's actions. Its command is `techlead.` followed by its name. */
export interface Action {
  name: string;
  title: string;
  needsInstruction: boolean;
}

export function declaredActions(extension: vscode.Extension<unknown>): Action[] {
  const { commands, menus } = contributions(extension);
  return commands.flatMap(({ command, title }) => {
    const item = menus["techlead.actions"].find((candidate) => candidate.command === command);
    const group = item?.group.split("@")[0];
    if (group !== PLAIN_GROUP && group !== INSTRUCTION_GROUP) {
      return [];
    }
    return {
      name: command.replace("techlead.", ""),
      title: title.replace(/…$/, ""),
      needsInstruction: group === INSTRUCTION_GROUP,
    };
  });
}

export function declaredSettingIds(extension: vscode.Extension<unknown>): string[] {
  return Object.keys(contributions(extension).configuration.properties);
}

function contributions(extension: vscode.Extension<unknown>): Contributions {
  return (extension.packageJSON as { contributes: Contributions }).contributes;
}
