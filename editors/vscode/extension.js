const execFile = require("node:util").promisify(require("node:child_process").execFile);
const vscode = require("vscode");

// F5 with no launch.json. It stops on entry, so that a slip of the finger runs nothing.
const THIS_FILE = require("./package.json").contributes.debuggers[0].initialConfigurations[0];

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("stepwell", {
      // Questions are put in the debug console, so it must be in view.
      resolveDebugConfiguration: (_, given) => ({
        internalConsoleOptions: "openOnSessionStart",
        ...(given.request ? {} : THIS_FILE),
        ...given,
      }),
    }),
    vscode.debug.registerDebugAdapterDescriptorFactory("stepwell", { createDebugAdapterDescriptor }),
  );
};

async function createDebugAdapterDescriptor(session) {
  const program = vscode.workspace.getConfiguration("stepwell").get("path");
  // VS Code itself says nothing when an adapter's program is missing.
  await execFile(program, ["--version"]).catch((error) => {
    throw new Error(`Cannot run ${program} (${error.code}). Set stepwell.path to where it is installed.`);
  });
  return new vscode.DebugAdapterExecutable(program, ["dap"], { cwd: session.workspaceFolder?.uri.fsPath });
}
