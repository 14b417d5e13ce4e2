// A run's notes, to which one can add at any time: while a command runs, or when the run is over.

import { api } from "../model/api.js";
import { dayAndClock } from "../model/wording.js";
import { Complaint, Dialog } from "../parts/frame.js";
import { submitting, useFocus, useLoaded } from "../parts/hooks.js";
import { plain } from "../parts/text.js";
import { html, useState } from "../view.js";

export function Notes({ session, onClose }) {
  const route = `runs/${session.id}/notes`;
  const { value: loaded, error } = useLoaded(() => api.get(route), []);
  const [latest, setLatest] = useState(null);
  const field = useFocus();
  const add = async () => {
    setLatest(await api.post(route, { text: field.current.value }));
    field.current.value = "";
  };
  return html`<${Dialog} title="Notes" onClose=${onClose}>
    ${(latest ?? loaded)?.notes.map(
      ({ timestamp, actor, text }) =>
        html`<p><span class="faint">${dayAndClock(timestamp)}, ${plain(actor)}:</span> ${plain(text)}</p>`,
    )}
    <${Complaint} text=${error?.message ?? session.complaint} />
    <form class="line" onSubmit=${submitting(() => session.attempt(add))}>
      <input ref=${field} class="spring" aria-label="Note" placeholder="For the report" autocomplete="off" required />
      <button>Add</button>
    </form>
  <//>`;
}
