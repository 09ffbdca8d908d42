// Describe elements, and bring the page into line with a description.
// Strings only ever become text nodes or attribute values, so a user's text cannot become markup.

const SVG = "http://www.w3.org/2000/svg";
const LIVE_PROPERTIES = new Set(["value", "checked", "selected"]);
const described = new WeakMap();

/** `h("button.primary", {onclick}, "Save")`. Children that are null or false are left out. */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const className = [...classes, props?.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: className || null }, children };
}

/** Elements are reused by `key` or by place, so that focus, scrolling and half-typed text survive. */
export function render(parent, ...children) {
  const wanted = children.flat(Infinity).map((child) => (child === false ? "" : (child ?? "")));
  const old = [...parent.childNodes];
  const keyed = new Map(old.map((node) => [described.get(node)?.props.key, node]));
  const nodes = wanted.map((child, index) => {
    const node = child.props?.key ? keyed.get(child.props.key) : old[index];
    return reusable(node, child) ? node : create(parent, child);
  });
  const kept = new Set(nodes);
  for (const node of old) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  nodes.forEach((node, index) => {
    update(node, wanted[index]);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  });
}

function reusable(node, child) {
  if (!child.tag) return node?.nodeType === Node.TEXT_NODE;
  return node?.localName === child.tag && described.get(node).props.key === child.props.key;
}

function create(parent, { tag }) {
  if (!tag) return document.createTextNode("");
  const drawn = tag === "svg" || parent.namespaceURI === SVG;
  return drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function update(node, child) {
  if (!child.tag) {
    if (node.data !== String(child)) node.data = child;
    return;
  }
  if (described.get(node) === child) return;
  const before = described.get(node)?.props ?? {};
  described.set(node, child);
  render(node, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    const value = child.props[name];
    if (value === before[name] || name === "key") continue;
    if (name.startsWith("on") || LIVE_PROPERTIES.has(name)) node[name] = value ?? "";
    else if (name.startsWith("aria-") && value != null) node.setAttribute(name, value);
    else if (value == null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
}

export const byId = (id) => document.getElementById(id);

/** Run after the changes made so far have reached the page. */
export const afterRender = (action) => requestAnimationFrame(() => requestAnimationFrame(action));
