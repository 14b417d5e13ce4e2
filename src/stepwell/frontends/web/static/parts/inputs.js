// The fields for a runbook's inputs, and for any others that the person adds.

import { html, useState } from "../view.js";
import { useStored } from "./hooks.js";
import { plain } from "./text.js";

const SECRET_NAME = /token|secret|passw(or)?d|api[\W_]?key/i; // the server's own rule

export const isSecret = (input) => input.secret || SECRET_NAME.test(input.name);

/** `inputs` has what was filled in, and `fields` draws the form. With `key`, all but secrets outlive a reload. */
export function useInputs(declared, key) {
  const [draft, storeDraft] = useStored(key, { values: {}, added: [] });
  const [values, setValues] = useState(draft.values);
  const [name, setName] = useState("");
  const all = [...declared, ...draft.added.map((each) => ({ name: each }))];
  const filled = (from) => all.filter((each) => Object.hasOwn(from, each.name) && from[each.name] !== "");
  const pick = (chosen, from) => Object.fromEntries(chosen.map((each) => [each.name, from[each.name]]));

  const change = (changed) => {
    const harmless = filled(changed).filter((each) => !isSecret(each));
    setValues(changed);
    storeDraft({ ...draft, values: pick(harmless, changed) });
  };
  const add = (event) => {
    event.preventDefault();
    const added = name.trim();
    if (added && !all.some((each) => each.name === added)) storeDraft({ ...draft, added: [...draft.added, added] });
    setName("");
  };
  const fields = html`
    ${all.map(
      (each) => html`<label class="field" key=${each.name}>
        <span><code>${plain(each.name)}</code> ${isSecret(each) && html`<span class="tag">secret</span>`}</span>
        ${each.description && html`<small>${plain(each.description)}</small>`}
        <input
          type=${isSecret(each) ? "password" : "text"}
          autocomplete="off"
          spellcheck=${false}
          placeholder=${each.default ?? "Asked for when it is needed"}
          value=${Object.hasOwn(values, each.name) ? values[each.name] : ""}
          onInput=${(event) => change({ ...values, [each.name]: event.target.value })}
        />
      </label>`,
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
  return { inputs: pick(filled(values), values), fields };
}
