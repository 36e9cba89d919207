import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";

import { findProgram, NAME, run } from "./program";

/** VS Code says that a task "failed to launch" if it ends with an error sooner than half a second. */
const LAUNCH_MS = 1500;

/** It has no problem matcher: the server reports the same findings, and takes them back when they are mended. */
export function checkTask(definition: vscode.TaskDefinition, scope: vscode.WorkspaceFolder | vscode.TaskScope): vscode.Task {
  const folder = typeof scope === "object" ? scope.uri.fsPath : undefined;
  const execution = new vscode.CustomExecution(() => Promise.resolve(terminal(folder)));
  const task = new vscode.Task(definition, scope, "check", NAME, execution, []);
  task.group = vscode.TaskGroup.Test;
  return task;
}

function terminal(folder: string | undefined): vscode.Pseudoterminal {
  const [text, end] = [new vscode.EventEmitter<string>(), new vscode.EventEmitter<number>()];
  const check = async (): Promise<number> => {
    const program = findProgram();
    const { status, stdout, stderr } = await run(program, ["check", "--format=concise", "--show-notes", ...program.flags], folder);
    text.fire(`${stdout}${stderr}`.replace(/\r?\n/g, "\r\n"));
    return status ?? 2;
  };
  const open = async (): Promise<void> => {
    const status = await check().catch((error: unknown) => {
      text.fire(`${error instanceof Error ? error.message : String(error)}\r\n`);
      return 2;
    });
    await pause(status === 0 ? 0 : LAUNCH_MS);
    end.fire(status);
  };
  return { onDidWrite: text.event, onDidClose: end.event, open: () => void open(), close: () => undefined };
}
