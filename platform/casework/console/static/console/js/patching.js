import { localise } from "./times.js";

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localise(template.content);
  return template.content;
}

const identity = (node) =>
  node?.nodeType === Node.ELEMENT_NODE ? `${node.nodeName} ${node.dataset.key}` : node && `before ${identity(node.nextSibling)}`;

/** Make `node` like `wanted`, touching only what differs, so that focus, selections and scroll positions survive. */
export function patch(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // Whether something is unfolded is the viewer's choice.
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patchChildren(node, wanted.childNodes);
}

/** Children are matched by `data-key`, or else in order. `wanted` is left as it is. Returns the nodes that are new. */
export function patchChildren(parent, wanted) {
  const spare = [...parent.childNodes];
  const added = [];
  const children = [...wanted].map((want) => {
    // Text counts as the same only before the same element. Or else elements would be moved past it, and lose focus.
    const place = spare.findIndex((node) => identity(node) === identity(want));
    if (place < 0) {
      added.push(want.cloneNode(true));
      return added.at(-1);
    }
    const [node] = spare.splice(place, 1);
    patch(node, want);
    return node;
  });
  for (const node of spare) node.remove();
  let next = parent.firstChild;
  for (const node of children) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  return added;
}

export function arrive(elements) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const element of elements) {
    element.animate({ opacity: [0, 1], translate: ["0 -6px", "0 0"] }, { duration: 220, easing: "ease-out" });
  }
}
