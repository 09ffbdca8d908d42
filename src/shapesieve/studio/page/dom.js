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

/** Elements are reused, so that focus, scrolling and half-typed text survive. */
export function render(parent, ...children) {
  const wanted = children.flat(Infinity).map((child) => (child === false ? "" : (child ?? "")));
  const nodes = [...parent.childNodes];
  wanted.forEach((child, index) => {
    const node = reusable(nodes[index], child) ? nodes[index] : create(parent, child);
    update(node, child);
    if (!nodes[index]) parent.append(node);
    else if (node !== nodes[index]) nodes[index].replaceWith(node);
  });
  for (const node of nodes.slice(wanted.length)) node.remove();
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
