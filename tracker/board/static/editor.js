// Links that open a file in the reader's editor.

import { h } from "./dom.js";
import { prefer, preferences } from "./state.js";

const EDITORS = {
  "VS Code": "vscode://file",
  Cursor: "cursor://file",
  Zed: "zed://file",
  JetBrains: "idea://open?file=",
  TextMate: "txmt://open?url=file://",
};

const editorName = () =>
  Object.hasOwn(EDITORS, preferences.editor) ? preferences.editor : "VS Code";
export const encodePath = (path) => path.split("/").map(encodeURIComponent).join("/");
export const editorAddress = (file) => EDITORS[editorName()] + encodePath(file);

export function openInEditor(file) {
  const onchange = ({ target }) => prefer("editor", target.value);
  const options = Object.keys(EDITORS).map((name) => h("option", {}, name));
  const choice = h("select", { "aria-label": "Editor", value: editorName(), onchange }, options);
  return h("span.open", {}, h("a", { href: editorAddress(file) }, "Open"), " in ", choice);
}
