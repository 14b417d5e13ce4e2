import { html } from "../view.js";

const PATHS = {
  continue: "M4.5 2.8v10.4L13 8z",
  pause: "M5.5 3v10M10.5 3v10",
  interrupt: "M3.5 3.5h9v9h-9z",
  step_over: "M2 9a6.2 6.2 0 0 1 11.5-2M14 3v4.2H9.8M7.5 12.5h1v1h-1z",
  step_into: "M8 1.5v8M4.8 6.5 8 9.7l3.2-3.2M7.5 13h1v1h-1z",
  step_out: "M8 10V2M4.8 5 8 1.8 11.2 5M7.5 13h1v1h-1z",
  step_back: "M14 9A6.2 6.2 0 0 0 2.5 7M2 3v4.2h4.2M7.5 12.5h1v1h-1z",
  reset: "M2.8 9.5A5.4 5.4 0 1 0 3.4 5M3 2v3.4h3.4",
  success: "m3.5 8.5 3 3 6-7",
  failed: "m4 4 8 8M12 4l-8 8",
  killed: "M4.5 4.5h7v7h-7z",
  close: "m4 4 8 8M12 4l-8 8",
  edited: "M3 13l.6-2.8L10.8 3 13 5.2l-7.2 7.2z",
  manual: "M3 13l.6-2.8L10.8 3 13 5.2l-7.2 7.2z",
  checked: "M8 3l5 5-5 5-5-5z",
  skipped: "M4 8h8",
  dot: "M7.5 7.5h1v1h-1z",
  add: "M8 3v10M3 8h10",
  more: "M3 8h.3M7.85 8h.3M12.7 8h.3",
  file: "M4 1.8h5l3.5 3.5v8.9H4zM9 2v3.5h3.3",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5.5h3M8 8h4M8 10.5h3",
  keys: "M1.5 4h13v8h-13zM5 9.5h6M4.5 6.5h.1M8 6.5h.1M11.5 6.5h.1",
  past: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.3l2 1.2",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name] ?? PATHS.dot} /></svg>`;

export const IconButton = ({ name, label, ...rest }) =>
  html`<button type="button" class="quiet square" title=${label} aria-label=${label} ...${rest}>
    <${Icon} name=${name} />
  </button>`;
