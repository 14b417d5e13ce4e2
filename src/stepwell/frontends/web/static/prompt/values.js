// The values that a step needs, each of which may be typed or picked from the output above.

import { drafts, harmless } from "../model/storage.js";
import { Field, valueIn } from "../parts/inputs.js";
import { exact, plain } from "../parts/text.js";
import { classes, html, useState } from "../view.js";

/** The page's own example is offered, and never filled in unasked. */
export function useValues(asked, draft, fields = asked.fields) {
  const key = `values:${draft}`;
  const defaults = Object.fromEntries(fields.map((each) => [each.name, each.default ?? ""]));
  const [values, setValues] = useState({ ...defaults, ...drafts.get(key, {}) });
  const [aimed, aim] = useState(fields.find((each) => !each.secret && !each.default) ?? fields[0]);
  const change = (field, text) => {
    const changed = { ...values, [field.name]: text };
    const kept = fields.filter((each) => !each.secret && harmless(valueIn(changed, each)));
    setValues(changed);
    drafts.set(key, Object.fromEntries(kept.map(({ name }) => [name, changed[name]])));
  };
  const form = html`
    ${fields.map((field) => {
      const value = valueIn(values, field);
      return html`<${Field}
        key=${field.name}
        ...${{ field, value }}
        onChange=${(text) => change(field, text)}
        onFocus=${() => aim(field)}
        onKeyDown=${(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
      >
        ${field.origin && value === field.default && html`<small class="origin">${plain(field.origin)}</small>`}
      <//>
      ${
        field.example &&
        value !== field.example &&
        html`<button type="button" class="quiet example" onClick=${() => change(field, field.example)}>
          Use the page's own <code>${exact(field.example)}</code>
        </button>`
      }`;
    })}
    ${
      asked.picks &&
      aimed &&
      !aimed.secret &&
      html`<${Picks} picks=${asked.picks} field=${aimed} value=${valueIn(values, aimed)} onPick=${change} />`
    }
  `;
  return { values, form };
}

function Picks({ picks: { command, header, rows, columns }, field, value, onPick }) {
  const [likeliest] = columns[field.name] ?? [];
  const cell = (text, column) => html`<td class=${classes(column === likeliest && "likeliest")}>
    <button type="button" class="quiet" aria-pressed=${text === value} onClick=${() => onPick(field, text)}>
      ${exact(text)}
    </button>
  </td>`;
  return html`<div class="picks">
    <small>Pick <code>${plain(field.label)}</code> from <code>${exact(command)}</code></small>
    <div class="scroller">
      <table>
        ${header.length > 0 && html`<tr>${header.map((text) => html`<th>${plain(text)}</th>`)}</tr>`}
        ${rows.map((row) => html`<tr>${row.map(cell)}</tr>`)}
      </table>
    </div>
  </div>`;
}
