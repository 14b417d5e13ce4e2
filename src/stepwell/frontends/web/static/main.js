// Signing in, and which page the address names.

import { api, token } from "./model/api.js";
import { useAddress, useLoaded } from "./parts/hooks.js";
import { Header, Trouble } from "./parts/frame.js";
import { Home } from "./pages/home.js";
import { SignIn } from "./pages/sign-in.js";
import { Start } from "./pages/start.js";
import { Tokens } from "./pages/tokens.js";
import { Run } from "./run/run.js";
import { html, render, useEffect, useState } from "./view.js";

function App() {
  const [key, setKey] = useState(token.get);
  useEffect(() => token.watch(setKey), []);
  return key && key === token.get() ? html`<${Pages} key=${key} />` : html`<${SignIn} />`;
}

function Pages() {
  const address = useAddress();
  const { value: server, error } = useLoaded(() => api.get("server"), []);
  if (!server) return html`<${Header} />${error && html`<${Trouble} error=${error} />`}`;
  if (address.run) return html`<${Run} key=${address.run} server=${server} id=${address.run} at=${address.at} />`;
  if (address.file || address.pasted)
    return html`<${Start} key=${address.file} server=${server} file=${address.file} />`;
  if (address.tokens) return html`<${Tokens} server=${server} />`;
  return html`<${Home} server=${server} />`;
}

/** The printed link, or the way back from a sign-in, carries a token. It must not stay in the browser's history. */
function takeToken() {
  const given = location.hash.match(/^#token=([^&]+)&?(.*)/);
  if (!given) return;
  history.replaceState(null, "", given[2] ? `/#${given[2]}` : "/");
  token.offer(given[1]);
}

takeToken();
addEventListener("hashchange", takeToken);
render(html`<${App} />`, document.body);
