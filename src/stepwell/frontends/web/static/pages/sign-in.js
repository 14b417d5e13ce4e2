import { token } from "../model/api.js";
import { Complaint, Header } from "../parts/frame.js";
import { submitting, useFocus, useLoaded } from "../parts/hooks.js";
import { html } from "../view.js";

export function SignIn() {
  const { value: ways, error } = useLoaded(async () => (await fetch("/auth")).json(), []);
  if (!ways && !error) return html`<${Header} />`;
  return html`<${Header} />
    <main class="card lone">
      <h1>Sign in</h1>
      ${ways?.start ? html`<${ByProvider} start=${ways.start} />` : html`<${ByToken} />`}
    </main>`;
}

/** The address comes back with the person, so that a link from a notification leads to its run. */
function ByProvider({ start }) {
  const leave = () => location.assign(`${start}?${new URLSearchParams({ to: location.hash.slice(1) })}`);
  return html`<${Complaint} text=${token.refused && "Your session has ended, or that token is not valid."} />
    <p><button ref=${useFocus()} class="primary" onClick=${leave}>Sign in with your team's account</button></p>
    <details><summary>Use a token</summary><${ByToken} quiet /></details>`;
}

function ByToken({ quiet }) {
  const field = useFocus(!quiet);
  const enter = () => token.set(field.current.value.trim().replace(/^.*#token=/, ""));
  const refusal = "The server does not know that token. It may have expired, and a restart makes a new link.";
  return html`<form onSubmit=${submitting(enter)}>
    <label class="field">
      <span>Token</span>
      <small>Paste the link that <code>stepwell serve</code> printed, or your own token.</small>
      <input ref=${field} type="password" autocomplete="off" required pattern="[ -~]+" />
    </label>
    <${Complaint} text=${!quiet && token.refused && refusal} />
    <button class=${quiet ? "" : "primary"}>Sign in</button>
  </form>`;
}
