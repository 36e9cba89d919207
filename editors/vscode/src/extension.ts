import * as vscode from "vscode";

import { OPEN_LINE, Pages } from "./pages";
import { NAME } from "./program";
import { SELECTOR, Server } from "./server";
import { checkTask } from "./task";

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
    vscode.commands.registerCommand(OPEN_LINE, (path: string, line: number) => pages.openLine(path, line)),
    pages,
    vscode.tasks.registerTaskProvider(NAME, {
      provideTasks: () => (vscode.workspace.workspaceFolders ?? []).map((folder) => checkTask({ type: NAME }, folder)),
      resolveTask: (written) => checkTask(written.definition, written.scope ?? vscode.TaskScope.Workspace),
    }),
    vscode.tasks.onDidStartTask(({ execution }) => startIf(execution.task.definition.type === NAME)),
    vscode.tasks.onDidEndTask(server.restoreFindings.bind(server)),
    vscode.workspace.onDidChangeConfiguration(pages.refreshSoon.bind(pages)),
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
