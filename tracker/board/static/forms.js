// The parts of a form. What is typed goes into its draft, so no update can lose it.

import { h } from "./dom.js";
import { act } from "./server.js";
import { redraw, session, setDraft } from "./state.js";

export const button = (name, onclick, props = {}) =>
  h("button.action", { type: "button", onclick, ...props }, name);
export const isBusy = () => session.notice?.kind === "busy";

// `selector` is an input or a textarea, which shows and sets `values[name]`.
export function field(label, selector, values, name, props = {}) {
  const property = props.type === "checkbox" ? "checked" : "value";
  const oninput = ({ target }) => {
    values[name] = target[property];
    redraw();
  };
  const control = h(selector, { [property]: values[name], oninput, ...props });
  return h("label.field", { key: name }, h("span", {}, label), control);
}

export function openForm(place, draft) {
  setDraft(place, draft);
  document.querySelector(`form[data-place="${CSS.escape(place)}"] :is(input, textarea)`)?.focus();
}

// It stays open, with what was typed, until the server has done what it asks.
export function form(place, { name, action, values, done, clashed }, ...children) {
  const onsubmit = async (event) => {
    event.preventDefault();
    // What is typed now would not be sent, and would go with the form.
    event.target.onbeforeinput = () => false;
    const { value, error } = await act(action, values());
    event.target.onbeforeinput = null;
    if (error) return;
    if (value.result === "clash") return clashed(value);
    setDraft(place, null);
    done?.(value);
  };
  const submit = h("button.action.primary", { disabled: isBusy() }, name);
  const cancel = button("Cancel", () => setDraft(place, null));
  return h("form", { "data-place": place, onsubmit }, children, h("p.buttons", {}, submit, cancel));
}
