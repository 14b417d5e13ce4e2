// What the browser keeps. Storage may be full or forbidden, and then a value lasts until the page is left.

function shelf(name) {
  const spare = new Map();
  return {
    get(key, otherwise) {
      try {
        return (spare.has(key) ? spare.get(key) : JSON.parse(window[name].getItem(`stepwell:${key}`))) ?? otherwise;
      } catch {
        return otherwise;
      }
    },
    set(key, value) {
      try {
        if (value == null) window[name].removeItem(`stepwell:${key}`);
        else window[name].setItem(`stepwell:${key}`, JSON.stringify(value));
        spare.delete(key);
      } catch {
        spare.set(key, value);
      }
    },
  };
}

export const settings = shelf("localStorage");
export const drafts = shelf("sessionStorage");
