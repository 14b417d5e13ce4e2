// What takes something of a run out of this page: a share, the report, a secret.

import { api } from "../model/api.js";
import { Complaint, Dialog } from "../parts/frame.js";
import { useLoaded } from "../parts/hooks.js";
import { exact, plain } from "../parts/text.js";
import { html, useEffect, useState } from "../view.js";

const REPORTS = {
  Summary: { format: "md" },
  Markdown: { format: "md", full: true },
  HTML: { format: "html" },
  JSON: { format: "json" },
  JUnit: { format: "junit" },
};

export function Share({ session, onClose }) {
  const { value: server, error } = useLoaded(() => api.get("server"), []);
  const others = server?.users.filter((user) => user !== server.user) ?? [];
  const share = (user, access) => session.attempt(() => api.post(`runs/${session.id}/share`, { user, access }));
  return html`<${Dialog} title="Share this run" onClose=${onClose}>
    <p>Choose who may see it, and send them this page's address.</p>
    <p class="faint">A teammate gets a token from <code>stepwell user add NAME</code>.</p>
    <${Complaint} text=${error?.message ?? session.complaint} />
    ${others.map(
      (user) => html`<label class="line">
        <span class="spring">${plain(user)}</span>
        <select value=${session.run.shares[user] ?? "none"} onChange=${(event) => share(user, event.target.value)}>
          <option value="none">No access</option>
          <option value="watch">May watch</option>
          <option value="drive">May drive</option>
        </select>
      </label>`,
    )}
  <//>`;
}

export function Report({ session, onClose }) {
  const save = (query) => session.attempt(() => api.download(`runs/${session.id}/report`, query).then(onClose));
  return html`<${Dialog} title="Save the report" onClose=${onClose}>
    <p>The summary is for a ticket. The others have the whole timeline, with all output. None holds a secret.</p>
    <${Complaint} text=${session.complaint} />
    <div class="line">
      ${Object.entries(REPORTS).map(([name, query]) => html`<button onClick=${() => save(query)}>${name}</button>`)}
    </div>
  <//>`;
}

/** The value lives in this dialog alone. */
export function Reveal({ session, secret, onClose }) {
  const [value, setValue] = useState(null);
  const reveal = async () => setValue((await session.send("reveal", { secret }))?.value ?? null);
  useEffect(() => () => session.dismiss(), []);
  return html`<${Dialog} title="Reveal ${secret}?" onClose=${onClose}>
    <p>It is shown on this screen only. The timeline will say that you revealed it.</p>
    <${Complaint} text=${session.complaint} />
    ${value !== null && html`<pre class="revealed">${exact(value)}</pre>`}
    <div class="line">
      <button onClick=${onClose}>${value === null ? "Cancel" : "Hide"}</button>
      ${value === null && html`<button class="primary" onClick=${reveal}>Reveal</button>`}
    </div>
  <//>`;
}
