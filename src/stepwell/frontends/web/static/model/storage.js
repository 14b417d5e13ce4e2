// What the browser keeps. Storage may be full or forbidden, and then a value lasts until the page is left.

const PREFIX = "stepwell:";

/** With no name, it is kept in memory alone. */
function shelf(name) {
  const spare = new Map();
  const storage = () => window[name];
  return {
    get(key, otherwise) {
      try {
        return (spare.has(key) ? spare.get(key) : JSON.parse(storage().getItem(PREFIX + key))) ?? otherwise;
      } catch {
        return otherwise;
      }
    },
    set(key, value) {
      try {
        if (value == null) storage().removeItem(PREFIX + key);
        else storage().setItem(PREFIX + key, JSON.stringify(value));
        spare.delete(key);
      } catch {
        spare.set(key, value);
      }
    },
    clear() {
      spare.clear();
      try {
        for (const key of Object.keys(storage())) if (key.startsWith(PREFIX)) storage().removeItem(key);
      } catch {
        // there is nothing in it, then
      }
    },
  };
}

export const settings = shelf("localStorage");
export const drafts = shelf("sessionStorage");
/** For what may hold a secret: a browser writes sessionStorage to disk. */
export const unsaved = shelf(null);

/** Only the server knows secrets by their shape, so only short, plain words may go into `drafts`. */
export const harmless = (text) => text.length <= 200 && /^[\p{L}\p{N} .,_/-]*$/u.test(text) && !/\S{20}/.test(text);

/** Calls `listener` when another tab changes a setting. */
export const onSetting = (key, listener) =>
  addEventListener("storage", (event) => (event.key === null || event.key === PREFIX + key) && listener());
