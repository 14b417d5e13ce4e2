// The alert that started a run, and those that have joined it.

import { api } from "../model/api.js";
import { clock, count } from "../model/wording.js";
import { useLoaded } from "../parts/hooks.js";
import { plain } from "../parts/text.js";
import { html, useEffect, useState } from "../view.js";

const REFRESH_MS = 3000;

/** Later alerts are kept beside the journal, so the run's stream does not bring them. */
export function Alerts({ session }) {
  const [tick, setTick] = useState(0);
  const { value, previous } = useLoaded(() => api.get(`runs/${session.id}/alerts`), [tick]);
  const { alerts: [first, ...others] = [], count: all, firing } = value ?? previous ?? {};
  useEffect(() => {
    const timer = first && setInterval(() => document.hidden || setTick(Date.now()), REFRESH_MS);
    return () => clearInterval(timer);
  }, [!first]);
  if (!first) return null;
  return html`<section class="alerts ${firing ? "failed" : "completed"}" aria-label="Alerts">
    <${Alert} alert=${first} />
    ${
      others.length > 0 &&
      html`<details>
      <summary>${count(all - 1, "more alert")} joined this run; ${firing} in all still firing</summary>
      ${others.map((alert) => html`<${Alert} key=${alert.fingerprint} alert=${alert} />`)}
    </details>`
    }
  </section>`;
}

function Alert({ alert }) {
  const [heading, ...details] = alert.lines;
  return html`<p>
    <strong>${plain(heading)}</strong> <time class="faint" datetime=${alert.heard}>${clock(alert.heard)}</time>
    ${details.map((line) => html`${" "}<span>${plain(line)}</span>`)}
  </p>`;
}
