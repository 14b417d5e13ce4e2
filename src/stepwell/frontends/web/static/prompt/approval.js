// A command that awaits a second person: all that it depends on, and the verdict.

import { api } from "../model/api.js";
import { exact, plain } from "../parts/text.js";
import { html, useState } from "../view.js";
import { Card, Choices, Command } from "./card.js";

export function Approval({ card }) {
  const { asked, answer, session } = card;
  const [comment, setComment] = useState("");
  const decide = (verdict) =>
    session.attempt(() => api.post(`runs/${session.id}/approval`, { approval: asked.approval, verdict, comment }));
  const destroys = asked.risk === "destroy";
  const title = asked.may_decide ? `${asked.requester} asks you to approve this` : "Waiting for a second person";
  const tags = html`<span class="tag risk-${asked.risk}">${asked.risk}</span>`;
  const usable = asked.may_decide ? !session.offline : session.mayDrive;
  return html`<${Card} tone=${destroys ? "failed" : "waiting"} wary ...${{ title, tags, usable, ...card }}>
    <p>${plain(asked.text)}</p>
    <${Command} text=${asked.command} />
    <${Facts} asked=${asked} />
    ${
      asked.may_decide
        ? html`<div class="line">
            <${Choices}
              actions=${["approve", "refuse"]}
              labels=${{ approve: "Approve and run", refuse: "Refuse" }}
              lead=${destroys ? "danger" : "primary"}
              choose=${decide}
            />
            <input
              aria-label="Comment"
              placeholder="Comment, for the report"
              maxlength="1000"
              value=${comment}
              onInput=${(event) => setComment(event.target.value)}
            />
          </div>`
        : html`<div class="line">
            ${session.mayDrive && html`<${Choices} actions=${["withdraw"]} labels=${WITHDRAW} choose=${answer} />`}
            <span class="faint">An operator other than ${plain(asked.involved.join(", "))} can approve it here.</span>
          </div>`
    }
  <//>`;
}

const WITHDRAW = { withdraw: "Withdraw" };

function Facts({ asked: { where, directory, values, context } }) {
  const here = `${context.user}@${context.host}`;
  const facts = [
    ["target", where ? `${where}, from ${here}` : here],
    ["directory", directory],
    ["kube context", !where && context.kube_context],
  ].filter(([, value]) => value);
  const named = Object.entries(values).map(([name, value]) => [/^\w+$/.test(name) ? `$${name}` : name, value]);
  return html`<dl class="approval">
    ${[...facts, ...named].map(([name, value]) => html`<dt>${plain(name)}</dt><dd><pre>${exact(value)}</pre></dd>`)}
  </dl>`;
}
