const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = vscode.workspace.getConfiguration("tracker").get("path");
  const documentSelector = [
    { scheme: "file", language: "markdown" },
    { scheme: "file", language: "json", pattern: "**/{tasks,prd}.json" },
  ];
  client = new LanguageClient("tracker", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
