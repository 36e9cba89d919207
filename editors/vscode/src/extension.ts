import * as vscode from "vscode";

import { Pages } from "./pages";
import { findProgram, NAME } from "./program";
import { SELECTOR, Server } from "./server";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const pages = new Pages();
  const server = (running = new Server(pages));
  // Any Markdown or JSON file wakes the extension, and most are none of its business.
  const startIf = (isRelevant: boolean): unknown => isRelevant && !server.isWanted && server.restart();
  const startIfConfigured = async (): Promise<unknown> =>
    startIf((await vscode.workspace.findFiles(SELECTOR[0]?.pattern ?? "", "**/node_modules/**", 1)).length > 0);
  context.subscriptions.push(
    server.status,
    server.log,
    vscode.commands.registerCommand(`${NAME}.restart`, () => server.restart()),
    vscode.commands.registerCommand(`${NAME}.audit`, () => pages.showAudit()),
    vscode.workspace.registerTextDocumentContentProvider(NAME, pages),
    vscode.tasks.registerTaskProvider(NAME, {
      provideTasks: () => (vscode.workspace.workspaceFolders ?? []).flatMap((folder) => task({ type: NAME }, folder) ?? []),
      resolveTask: (written) => task(written.definition, written.scope ?? vscode.TaskScope.Workspace),
    }),
    vscode.tasks.onDidStartTask(({ execution }) => startIf(execution.task.definition.type === NAME)),
    vscode.workspace.onDidOpenTextDocument((document) => startIf(isOurs(document))),
    vscode.workspace.onDidChangeWorkspaceFolders(startIfConfigured),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.isWanted && server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => server.isWanted && change.affectsConfiguration(NAME) && server.restart()),
  );
  await startIf(vscode.workspace.textDocuments.some(isOurs));
  await startIfConfigured();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function isOurs(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SELECTOR, document) > 0;
}

/** It has no problem matcher: the server reports the same findings, and takes them back when they are mended. */
function task(definition: vscode.TaskDefinition, scope: vscode.WorkspaceFolder | vscode.TaskScope): vscode.Task | undefined {
  try {
    const { path, flags } = findProgram();
    const execution = new vscode.ProcessExecution(path, ["check", "--format=concise", "--show-notes", ...flags]);
    const check = new vscode.Task(definition, scope, "check", NAME, execution, []);
    check.group = vscode.TaskGroup.Test;
    return check;
  } catch {
    // The status item says what is wrong with the settings.
    return undefined;
  }
}
