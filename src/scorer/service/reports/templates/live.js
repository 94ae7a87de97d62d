// The worker renders every view. This script only fetches the view again and swaps in the parts that
// changed, so that scroll position, focus, typed text and open tables all survive.
"use strict";

const REFRESH_MS = 5000;
const TIMEOUT_MS = 30000;
const pulse = document.getElementById("pulse");
const served = new WeakMap(); // Each part's HTML as it was served, before the reader opened or typed in it.
let timer, request;
let updated = new Date();
let shownUrl = new URL(location.href);

function remember(root) {
  for (const part of [root, ...root.querySelectorAll("[id]")]) served.set(part, part.outerHTML);
}

function replace(old, fresh) {
  const controls = (part) => [...part.querySelectorAll("a, summary")];
  const focused = controls(old).indexOf(document.activeElement);
  const scrolled = old.querySelector(".scroll")?.scrollLeft;
  if (old.open) fresh.open = true;
  old.replaceWith(fresh);
  fresh.querySelector(".scroll")?.scrollTo(scrolled, 0);
  controls(fresh)[focused]?.focus({ preventScroll: true });
}

function merge(old, fresh, asked) {
  const wanted = [...fresh.children];
  for (const part of [...old.children]) if (!wanted.some(({ id }) => id === part.id)) part.remove();
  wanted.forEach((part, index) => {
    const shown = old.children[index];
    if (shown?.id !== part.id) return old.insertBefore(part, shown ?? null);
    if (shown.matches("header") && shown.querySelector("#filter")) return; // It holds what the reader typed.
    if (shown.matches("section")) {
      merge(shown, part, asked);
    } else if (served.get(shown) !== served.get(part)) {
      const beingCopied = !getSelection().isCollapsed && getSelection().containsNode(shown, true);
      if (asked || !beingCopied) replace(shown, part);
    }
  });
}

function show(page, asked) {
  const main = document.querySelector("main");
  // Safari has no scroll anchoring, so hold the first section in view where it is.
  const anchor = [...main.children].find((part) => part.getBoundingClientRect().bottom > 0);
  const top = anchor?.getBoundingClientRect().top;
  remember(page.querySelector("main"));
  merge(main, page.querySelector("main"), asked);
  if (scrollY > 0 && anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
  document.title = page.title;
}

function report(state, text) {
  pulse.className = state;
  if (pulse.textContent !== text) pulse.textContent = text;
}

async function refresh(asked = false) {
  clearTimeout(timer);
  request?.abort();
  const mine = (request = new AbortController());
  const deadline = setTimeout(() => mine.abort(), TIMEOUT_MS);
  try {
    if (!document.hidden) {
      const reply = await fetch(location.href, { signal: mine.signal, cache: "no-store" });
      // In a handover the last figures are worth more than an error page.
      if (reply.status >= 500) throw new Error(reply.statusText);
      show(new DOMParser().parseFromString(await reply.text(), "text/html"), asked);
      updated = new Date();
      shownUrl = new URL(reply.url);
      report("good", "Live");
    }
  } catch {
    if (mine === request) report("warning", `Not updated since ${updated.toLocaleTimeString()}`);
  }
  clearTimeout(deadline);
  if (mine === request) timer = setTimeout(refresh, REFRESH_MS);
}

// Sorting, more rows and the window are links to this same view, and work without this script too.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // The link may be older than the reader's last choice, so take only what it would change.
  const url = new URL(location.href);
  for (const [name, value] of new URL(link.href).searchParams) {
    if (value !== shownUrl.searchParams.get(name)) url.searchParams.set(name, value);
  }
  history.replaceState(null, "", url);
  refresh(true);
});

function filter(event) {
  const form = event.target.closest("#filter");
  if (!form) return;
  event.preventDefault();
  const url = new URL(location.href);
  url.searchParams.set("q", form.elements.q.value);
  url.searchParams.delete("rows");
  history.replaceState(null, "", url);
  refresh(true);
}

document.addEventListener("input", filter);
document.addEventListener("submit", filter);
document.addEventListener("visibilitychange", () => refresh());
remember(document.querySelector("main"));
report("good", "Live");
timer = setTimeout(refresh, REFRESH_MS);
