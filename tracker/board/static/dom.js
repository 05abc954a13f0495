// Views describe the page, and `render` changes only what differs. So focus, scrolling, a selection
// and a click under way all survive an update. Text is never parsed as markup.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked", "innerHTML"]);
const afterwards = [];

// h("p.note", { title: "..." }, "text", child). A child that is false or empty is left out.
// `key` tells siblings apart, and `drawn(element)` is called once the whole page is up to date.
export function h(selector, props = {}, ...children) {
  return { selector, props, children };
}

// Children that are built again only when one of `inputs` has changed.
export function lazy(selector, props, inputs, build) {
  return { selector, props, inputs, build };
}

export function render(root, ...children) {
  updateChildren(root, children);
  for (const call of afterwards.splice(0)) call();
}

function updateChildren(parent, children) {
  const [old, counts] = [parent.rendered ?? new Map(), new Map()];
  const wanted = children.flat(3).flatMap((child) => {
    if (!child) return [];
    const kind = `${child.selector} ${child.props?.key}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const name = `${kind} ${counts.get(kind)}`;
    return [[name, old.get(name) ?? create(child, parent), child]];
  });
  parent.rendered = new Map(wanted);
  for (const [name, node] of old) if (!parent.rendered.has(name)) node.remove();
  let next = parent.firstChild;
  for (const [, node, child] of wanted) {
    if (child.selector) updateElement(node, child);
    else if (node.data !== String(child)) node.data = child;
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create({ selector }, parent) {
  if (!selector) return document.createTextNode("");
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  if (classes.length) element.setAttribute("class", classes.join(" "));
  return element;
}

function updateElement(element, { props, children, inputs, build }) {
  const old = element.props ?? {};
  if (!inputs) updateChildren(element, children);
  else if (!element.inputs || inputs.some((input, at) => input !== element.inputs[at])) {
    updateChildren(element, [build()]);
  }
  Object.assign(element, { props, inputs });
  for (const name in { ...old, ...props }) {
    const before = name === "value" || name === "checked" ? element[name] : old[name];
    if (name === "drawn") afterwards.push(() => props.drawn?.(element));
    else if (name !== "key" && props[name] !== before) setProp(element, name, props[name]);
  }
}

function setProp(element, name, value) {
  if (name === "style") Object.assign(element.style, value);
  else if (name === "onfocusin") element.addEventListener("focusin", value);
  else if (name.startsWith("on") || PROPERTIES.has(name)) element[name] = value;
  else if (value || value === 0) element.setAttribute(name, value);
  else element.removeAttribute(name);
}
