import { token } from "../model/api.js";
import { Complaint, Header } from "../parts/frame.js";
import { submitting, useFocus } from "../parts/hooks.js";
import { html } from "../view.js";

export function SignIn() {
  const field = useFocus();
  const enter = () => token.set(field.current.value.trim().replace(/^.*#token=/, ""));
  return html`<${Header} />
    <form class="card lone" onSubmit=${submitting(enter)}>
      <h1>Sign in</h1>
      <label class="field">
        <span>Token</span>
        <small>Paste the link that <code>stepwell serve</code> printed, or your own token.</small>
        <input ref=${field} type="password" autocomplete="off" required pattern="[ -~]+" />
      </label>
      <${Complaint} text=${token.refused && "The server does not know that token. A restart makes a new one."} />
      <button class="primary">Sign in</button>
    </form>`;
}
