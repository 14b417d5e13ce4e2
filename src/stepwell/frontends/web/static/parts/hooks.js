import { drafts } from "../model/storage.js";
import { useEffect, useLayoutEffect, useRef, useState } from "../view.js";

const RETRY_MS = 1000;

/** The address holds what is shown, so that a reload or a copied link shows the same. */
export const link = (parts) => `#${new URLSearchParams(parts)}`;

export const go = (parts) => location.assign(link(parts));

export function useAddress() {
  const [, redraw] = useState();
  useListener("hashchange", redraw);
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function useListener(name, listener) {
  useLayoutEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  });
}

/** `{value}` or `{error}`, or while it loads `{previous}`. While the server is away, it keeps trying. */
export function useLoaded(load, keys) {
  const [result, setResult] = useState({});
  useEffect(() => {
    let wanted = true;
    const attempt = async () => {
      try {
        const value = wanted && (await load());
        if (wanted) setResult({ keys, value });
      } catch (error) {
        if (wanted) setResult({ keys, error });
        if (error.status === 0 || error.status > 500) setTimeout(attempt, RETRY_MS);
      }
    };
    attempt();
    return () => (wanted = false);
  }, keys);
  return result.keys?.every((key, index) => key === keys[index]) ? result : { previous: result.value };
}

/** While this is drawn, the browser asks before the page is left. */
export const useUnsaved = () => useListener("beforeunload", (event) => event.preventDefault());

/** State that is kept on a shelf, unless it has no key. Setting null forgets it. */
export function useStored(key, initial, shelf = drafts) {
  const [value, setValue] = useState(() => (key ? shelf.get(key, initial) : initial));
  const store = (next) => {
    if (key) shelf.set(key, next);
    setValue(next ?? initial);
  };
  return [value, store];
}

/**
 * Props for a box that follows its end as it grows, unless the reader has scrolled away.
 * In a view of the `past` it shows the last of its children that is not marked `later`.
 */
export function useTail(past) {
  const ref = useRef();
  const following = useRef(true);
  const top = useRef(0);
  const follow = () => following.current && ref.current?.scrollTo(0, ref.current.scrollHeight);
  useLayoutEffect(() => {
    following.current = !past;
    if (past)
      ref.current
        .querySelector(":scope > :not(.later):is(:has(+ .later), :last-child)")
        ?.scrollIntoView({ block: "nearest" });
  }, [past]);
  useLayoutEffect(() => void follow());
  useEffect(() => {
    const observer = new ResizeObserver(follow);
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  const onScroll = ({ currentTarget: box }) => {
    if (box.scrollHeight - box.scrollTop - box.clientHeight < 24) following.current = true;
    else if (box.scrollTop < top.current) following.current = false;
    top.current = box.scrollTop;
  };
  return { ref, onScroll };
}

/** A ref for what takes the focus when it appears. */
export function useFocus(wanted = true) {
  const ref = useRef();
  useLayoutEffect(() => void (wanted && ref.current?.focus({ preventScroll: true })), []);
  return ref;
}

export const submitting = (action) => (event) => {
  event.preventDefault();
  action();
};

/** Arrow keys move among a list's buttons, so that the whole list is one stop for Tab. */
export const arrowsAmong = (selector) => (event) => {
  const all = [...event.currentTarget.querySelectorAll(selector)];
  const at = all.indexOf(event.target);
  const next = all[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: all.length - 1 }[event.key]];
  if (at < 0 || !next) return;
  event.preventDefault();
  next.focus();
};
