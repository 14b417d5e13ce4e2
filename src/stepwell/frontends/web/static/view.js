// The one door to the vendored libraries. Preact makes text nodes of all strings, so none can become markup.

import htm from "./vendor/htm.js";
import { Component, h } from "./vendor/preact.js";

export { render } from "./vendor/preact.js";
export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/hooks.js";

export const html = htm.bind(h);

export const classes = (...names) => names.filter(Boolean).join(" ");

/** A component that is drawn again only when one of its props is another. */
export const memo = (draw) =>
  class extends Component {
    shouldComponentUpdate(next) {
      return Object.keys(next).some((name) => next[name] !== this.props[name]);
    }

    render(props) {
      return draw(props);
    }
  };
