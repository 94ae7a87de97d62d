// The worker renders every view. This script only fetches the view again and swaps in the parts that
// changed, so that scroll position, focus, typed text and open tables all survive.
"use strict";

const REFRESH_MS = 5000;
const PATIENCE_MS = 10000; // With no answer by then, the worker is shown as stopped.
const TIMEOUT_MS = 30000;
const LONGEST_PRESS_MS = 1000;
const pulse = document.getElementById("pulse");
const stopped = document.getElementById("stopped");
const served = new WeakMap(); // Each part's HTML as it was served, before the reader opened or typed in it.
let timer, request;
let updated = new Date();
let released = Promise.resolve();

function remember(root) {
  for (const part of [root, ...root.querySelectorAll("[id]")]) served.set(part, part.outerHTML);
}

function replace(old, fresh) {
  const controls = (part) => [...part.querySelectorAll("a, summary")];
  const focused = controls(old).indexOf(document.activeElement);
  if (old.open) fresh.open = true;
  old.replaceWith(fresh);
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
  stopped.hidden = state === "good";
  document.body.classList.toggle("stale", !stopped.hidden);
}

function reportStopped(why) {
  const since = `Not updated since ${updated.toLocaleString()}`;
  const text = `${why} ${since}, so what follows may no longer be true.`;
  if (stopped.textContent !== text) stopped.textContent = text;
  if (stopped.hidden) document.title = `Not updating · ${document.title}`;
  report("critical", since);
}

async function refresh(asked = false) {
  clearTimeout(timer);
  request?.abort();
  const mine = (request = new AbortController());
  const silent = () => mine === request && reportStopped("The worker is not answering.");
  const deadlines = [setTimeout(silent, PATIENCE_MS), setTimeout(() => mine.abort(), TIMEOUT_MS)];
  try {
    if (!document.hidden) {
      // A browser refuses to fetch an address that holds a user name and password.
      const address = location.origin + location.pathname + location.search;
      const reply = await fetch(address, { signal: mine.signal, cache: "no-store" });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      await released;
      mine.signal.throwIfAborted();
      // In a handover the last figures are worth more than an error page.
      if (reply.status >= 500 || !page.querySelector("main #title")) {
        reportStopped(`The worker can't give its figures (HTTP ${reply.status}).`);
      } else {
        show(page, asked);
        updated = new Date();
        report("good", "Live");
      }
    }
  } catch {
    silent();
  }
  deadlines.forEach(clearTimeout);
  if (mine === request) timer = setTimeout(refresh, REFRESH_MS);
}

// A link that is replaced between press and release is never clicked, so nothing is swapped in meanwhile.
document.addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    document.addEventListener("click", resolve, { once: true });
    setTimeout(resolve, LONGEST_PRESS_MS);
  });
});

// Sorting, more rows and the window are links to this same view, and work without this script too.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-sets]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // The link may be older than the reader's last choice, so take only what it is there to set.
  const url = new URL(location.href);
  const wanted = new URL(link.href).searchParams;
  for (const name of link.dataset.sets.split(" ")) url.searchParams.set(name, wanted.get(name));
  history.replaceState(null, "", url.search);
  refresh(true);
});

function filter(event) {
  const form = event.target.closest("#filter");
  if (!form) return;
  event.preventDefault();
  const url = new URL(location.href);
  url.searchParams.set("q", form.elements.q.value);
  url.searchParams.delete("rows");
  history.replaceState(null, "", url.search);
  refresh(true);
}

document.addEventListener("input", filter);
document.addEventListener("submit", filter);
document.addEventListener("visibilitychange", () => refresh());
remember(document.querySelector("main"));
report("good", "Live");
timer = setTimeout(refresh, REFRESH_MS);
