import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { findProgram, flags } from "./program";

const NAME = "lineup-lint";
/** Where agents, skills and settings are kept, in a project or in a plugin. */
const FILES = [
  "**/{.claude,.claude-plugin,.lineup}/**",
  "**/{agents,commands}/**/*.md",
  "**/.github/workflows/*.{yml,yaml}",
  "**/{SKILL.md,hooks.json,.mcp.json,lineup-lint.toml}",
];
const MISSING =
  "lineup-lint was not found. Install it with `cargo install --locked --path .` in a checkout, " +
  "or set `lineup-lint.path`. Then run \"lineup-lint: Restart Server\".";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  let starting = Promise.resolve();
  const restart = (): Promise<void> => {
    const next = (): Promise<void> => start(context);
    return (starting = starting.then(next, next));
  };
  // Any Markdown or JSON file wakes the extension, and most are none of its business.
  let isWanted = false;
  const startFor = async (isRelevant: boolean): Promise<void> => {
    if (isRelevant && !isWanted) {
      isWanted = true;
      await restart();
    }
  };
  context.subscriptions.push(
    vscode.commands.registerCommand(`${NAME}.restart`, restart),
    vscode.tasks.registerTaskProvider(NAME, {
      provideTasks: () => (vscode.workspace.workspaceFolders ?? []).flatMap((folder) => task({ type: NAME }, folder) ?? []),
      resolveTask: (written) => task(written.definition, written.scope ?? vscode.TaskScope.Workspace),
    }),
    vscode.workspace.onDidOpenTextDocument((document) => startFor(isOurs(document))),
    vscode.workspace.onDidGrantWorkspaceTrust(() => isWanted && restart()),
    vscode.workspace.onDidChangeConfiguration((change) => isWanted && change.affectsConfiguration(NAME) && restart()),
  );
  await startFor(vscode.workspace.textDocuments.some(isOurs));
  await startFor((await vscode.workspace.findFiles(FILES[0] ?? "", "**/node_modules/**", 1)).length > 0);
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  await running?.dispose();
}

async function start(context: vscode.ExtensionContext): Promise<void> {
  await deactivate();
  const command = findProgram();
  if (command === undefined) {
    void vscode.window.showWarningMessage(MISSING);
    return;
  }
  const server = { command, args: ["server", ...flags()], options: { cwd: context.extensionPath } };
  client = new LanguageClient(NAME, NAME, server, { documentSelector: selector() });
  await client.start();
}

function selector(): { scheme: string; pattern: string }[] {
  return FILES.map((pattern) => ({ scheme: "file", pattern }));
}

function isOurs(document: vscode.TextDocument): boolean {
  return vscode.languages.match(selector(), document) > 0;
}

function task(definition: vscode.TaskDefinition, scope: vscode.WorkspaceFolder | vscode.TaskScope): vscode.Task | undefined {
  const program = findProgram();
  if (program === undefined) {
    return undefined;
  }
  const execution = new vscode.ProcessExecution(program, ["check", "--format=concise", "--show-notes", ...flags()]);
  const check = new vscode.Task(definition, scope, "check", NAME, execution, `$${NAME}`);
  check.group = vscode.TaskGroup.Test;
  return check;
}
