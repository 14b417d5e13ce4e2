// The fields for a runbook's inputs, and for any others that the person adds.

import { harmless } from "../model/storage.js";
import { html, useState } from "../view.js";
import { useStored } from "./hooks.js";
import { exact, plain } from "./text.js";

const ORIGINS = {
  default: "the runbook's default",
  memory: "remembered from an earlier run",
  environment: "from the server's environment",
};

/** `inputs` has what was filled in, and `fields` draws the form. With `key`, plain values outlive a reload. */
export function useInputs(declared, key) {
  const [draft, storeDraft] = useStored(key, {});
  const [values, setValues] = useState(draft);
  const [added, setAdded] = useState([]);
  const [name, setName] = useState("");
  const all = [...declared, ...added.map((each) => ({ name: each }))];
  const pick = (chosen, from) =>
    Object.fromEntries(chosen.filter((each) => valueIn(from, each)).map((each) => [each.name, from[each.name]]));

  const change = (changed) => {
    const plainOnes = declared.filter((each) => !each.secret && harmless(valueIn(changed, each)));
    setValues(changed);
    storeDraft(pick(plainOnes, changed));
  };
  const add = (event) => {
    event.preventDefault();
    const another = name.trim();
    if (another && !all.some((each) => each.name === another)) setAdded([...added, another]);
    setName("");
  };
  const fields = html`
    ${all.map(
      (each) => html`<${Field}
        key=${each.name}
        field=${each}
        value=${valueIn(values, each)}
        placeholder=${each.origin ? (each.value ?? "") : "Asked for when it is needed"}
        onChange=${(text) => change({ ...values, [each.name]: text })}
      >
        ${each.origin && !valueIn(values, each) && html`<${Effective} input=${each} />`}
      <//>`,
    )}
    <div class="line">
      <input
        aria-label="Name of another variable"
        placeholder="Another variable's name"
        value=${name}
        onInput=${(event) => setName(event.target.value)}
        onKeyDown=${(event) => event.key === "Enter" && add(event)}
      />
      <button type="button" onClick=${add}>Add</button>
    </div>
  `;
  return { inputs: pick(all, values), fields };
}

export const valueIn = (values, { name }) => (Object.hasOwn(values, name) ? values[name] : "");

function Effective({ input: { value, origin, default: written } }) {
  const surprising = origin !== "default" && written !== null && written !== value;
  return html`<small class=${surprising ? "origin caution" : "origin"}>
    Will use ${value === null ? "a secret" : html`<code>${exact(value)}</code>`}, ${ORIGINS[origin]}${
      surprising && html`, and not the default <code>${exact(written)}</code>`
    }.
  </small>`;
}

/** One value, in the start form or at a step. */
export function Field({ field, value, onChange, children, ...more }) {
  const { name, label = name, question, description, secret, choices = [], placeholder, required } = field;
  const onInput = (event) => onChange(event.target.value);
  return html`<label class="field">
    <span>
      ${question ? plain(question) : html`<code>${plain(label)}</code>`}
      ${secret && html` <span class="tag">secret</span>`}
    </span>
    ${description && html`<small>${plain(description)}</small>`}
    ${
      choices.length
        ? html`<select value=${value} onInput=${onInput}>
            <option value="">${plain(more.placeholder ?? "")}</option>
            ${choices.map((each) => html`<option value=${each}>${plain(each)}</option>`)}
          </select>`
        : html`<input
            type=${secret ? "password" : "text"}
            autocomplete="off"
            spellcheck=${false}
            ...${{ value, onInput, placeholder, required, ...more }}
          />`
    }
    ${children}
  </label>`;
}
