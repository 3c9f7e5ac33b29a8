const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("plumb").get("path", "plumb"), args: ["lsp"] };
  client = new LanguageClient("plumb", "Plumb", server, { documentSelector: [{ language: "plumb" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
