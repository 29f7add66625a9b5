/** The only ways in which the page writes content. Strings always become text, never markup. */

/** The element with this id, which must be of this class. */
export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} #${id}.`);
  return element;
}

export function create<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** Text that a stranger wrote, such as a memo or a label. */
export function untrusted(text: string): HTMLElement {
  return create("bdi", "untrusted", text);
}

/** Sets an element's text, or hides it. Unchanged text is left alone, for screen readers' sake. */
export function say(id: string, text: string | undefined): void {
  const element = byId(id, HTMLElement);
  element.hidden = text === undefined;
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
}
