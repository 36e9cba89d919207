import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { workspace } from "vscode";

/** A setting. VS Code leaves out an untrusted workspace's value, as package.json asks. */
function setting<T>(name: string, otherwise: T): T {
  return workspace.getConfiguration("lineup-lint").get<T>(name, otherwise);
}

export function flags(): string[] {
  return setting<string[]>("flags", []);
}

/** The program's absolute path. It is never looked for in an untrusted workspace, as Windows would do by itself. */
export function findProgram(): string | undefined {
  const written = setting("path", "lineup-lint");
  const root = workspace.isTrusted ? workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  let candidates: string[];
  if (isAbsolute(written)) {
    candidates = [written];
  } else if (/[\\/]/.test(written)) {
    candidates = root === undefined ? [] : [resolve(root, written)];
  } else {
    const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
    candidates = folders.map((folder) => join(folder, written));
  }
  return candidates.flatMap((path) => [path, `${path}.exe`]).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
