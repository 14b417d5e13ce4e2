// Who you are to the server, and the tokens that act as you.

import { api } from "../model/api.js";
import { Complaint, Header } from "../parts/frame.js";
import { submitting, useLoaded } from "../parts/hooks.js";
import { plain } from "../parts/text.js";
import { html, useRef, useState } from "../view.js";

export function Tokens({ server }) {
  const [{ made, complaint }, setOutcome] = useState({});
  const [revision, revise] = useState(0);
  const { value, previous, error } = useLoaded(() => api.get("tokens"), [revision]);
  const tokens = (value ?? previous)?.tokens;
  const attempt = (work) =>
    work.then(setOutcome, (refusal) => setOutcome({ complaint: refusal.message })).then(() => revise(Date.now()));
  const issue = (body) => attempt(api.post("tokens", body).then((made) => ({ made })));
  const revoke = (id) => attempt(api.delete(`tokens/${id}`).then(() => ({})));
  return html`<${Header} server=${server} title="Tokens"><span class="crumb">Tokens</span><//>
    <main class="card lone tokens">
      <h1>${plain(server.user)}</h1>
      <p class="faint">
        ${server.groups.length > 0 && plain(`In ${server.groups.join(", ")}. `)}
        ${server.account && plain(`Your commands run as ${server.account}.`)}
      </p>
      <${Complaint} text=${complaint ?? error?.message} />
      <ul>${tokens?.map((each) => html`<${Token} key=${each.id} token=${each} ...${{ server, revoke }} />`)}</ul>
      ${made && html`<p class="caution">Copy it now. It cannot be shown again:</p><pre class="made">${made.token}</pre>`}
      ${
        server.signed_in
          ? html`<${NewToken} issue=${issue} />`
          : html`<p class="faint">A new token comes from <code>stepwell user token NAME</code>.</p>`
      }
    </main>`;
}

const Token = ({ token: { id, user, label, session, expires, expired }, server, revoke }) =>
  html`<li class="line">
    <span class="spring">
      ${plain([user !== server.user && user, session ? "Session" : label || "Token"].filter(Boolean).join(": "))}
      ${" "}<code class="faint">${id}</code>
    </span>
    <span class="faint">${expired ? "expired" : "expires"} ${expires.slice(0, 10)}</span>
    <button onClick=${() => revoke(id)}>Revoke</button>
  </li>`;

function NewToken({ issue }) {
  const [label, days] = [useRef(), useRef()];
  const send = () => issue({ label: label.current.value, days: Number(days.current.value) });
  return html`<form class="line" onSubmit=${submitting(send)}>
    <input ref=${label} aria-label="What the token is for" placeholder="What it is for" required maxlength="100" />
    <select ref=${days} aria-label="Lifetime">
      ${[90, 7, 30, 365].map((each) => html`<option value=${each}>${each} days</option>`)}
    </select>
    <button class="primary">New token</button>
  </form>`;
}
