import { settings } from "../model/storage.js";
import { useStored } from "../parts/hooks.js";
import { html, useLayoutEffect, useRef } from "../view.js";

const NUDGES = { ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2 };

/** A line between two columns or rows. It sets its parent's `--columns` or `--rows` to the first one's share. */
export function Splitter({ name, label, initial }) {
  const ref = useRef();
  const [share, store] = useStored(name, initial, settings);
  const set = (percent) => store(Math.min(Math.max(percent, 15), 85));
  useLayoutEffect(() => ref.current.parentElement.style.setProperty(`--${name}`, `${share}%`), [share]);
  const drag = ({ pointerId, clientX, clientY }) => {
    if (!ref.current.hasPointerCapture(pointerId)) return;
    const box = ref.current.parentElement.getBoundingClientRect();
    set(100 * (name === "columns" ? (clientX - box.x) / box.width : (clientY - box.y) / box.height));
  };
  const grab = (event) => {
    event.preventDefault();
    ref.current.setPointerCapture(event.pointerId);
  };
  return html`<div
    ref=${ref}
    class="splitter ${name}"
    role="separator"
    tabindex="0"
    aria-label=${label}
    aria-orientation=${name === "columns" ? "vertical" : "horizontal"}
    aria-valuenow=${Math.round(share)}
    onPointerDown=${grab}
    onPointerMove=${drag}
    onKeyDown=${({ key }) => key in NUDGES && set(share + NUDGES[key])}
  />`;
}
