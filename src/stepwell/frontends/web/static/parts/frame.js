// What every page has around it.

import { api, token } from "../model/api.js";
import { settings } from "../model/storage.js";
import { html, useLayoutEffect, useRef } from "../view.js";
import { useStored } from "./hooks.js";
import { IconButton } from "./icons.js";
import { plain } from "./text.js";

export function Header({ server, title, children }) {
  useLayoutEffect(() => void (document.title = title ? `${title} · stepwell` : "stepwell"), [title]);
  return html`<header class="top">
    <a class="brand" href="#" aria-label="stepwell: all runbooks and runs">
      <img src="/static/icon.svg" alt="" /><span>stepwell</span>
    </a>
    <div class="about">${children}</div>
    <${Theme} />
    ${
      server &&
      html`<a class="user" href="#tokens=1" title="Your groups and tokens">${plain(server.user)}</a>
      <button class="quiet sign-out" onClick=${() => signOut(server)}>Sign out</button>`
    }
  </header>`;
}

/** A session ends at the server too. */
function signOut({ signed_in: hasSession }) {
  if (hasSession) api.delete("session").catch(() => {});
  token.set("");
}

/** Switching back to what the system has follows the system again. */
function Theme() {
  const [chosen, choose] = useStored("theme", "", settings);
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = chosen), [chosen]);
  const flip = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (chosen || system) === "dark" ? "light" : "dark";
    choose(other === system ? null : other);
  };
  return html`<${IconButton} name="theme" label="Light or dark" onClick=${flip} />`;
}

export const Status = ({ tone, children }) => html`<span class="status ${tone}">${children}</span>`;

export const Complaint = ({ text }) => text && html`<p class="complaint" role="alert">${plain(text)}</p>`;

export const Trouble = ({ error }) =>
  html`<main class="card lone">
    <h1>This cannot be shown</h1>
    <${Complaint} text=${error.message} />
    <p><a href="#">All runbooks and runs</a></p>
  </main>`;

export function Dialog({ title, onClose, children }) {
  const ref = useRef();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    ref.current.showModal();
    return () => setTimeout(() => document.activeElement === document.body && opener.focus());
  }, []);
  return html`<dialog ref=${ref} class="card" aria-label=${title} onClose=${onClose}>
    <h2>${plain(title)}</h2>
    ${children}
    <div class="corner"><${IconButton} name="close" label="Close" onClick=${onClose} /></div>
  </dialog>`;
}
