// Panels: elements with a data-source. data-lazy ones load once they can be seen, and data-live
// ones again whenever the collection changes.

import { all, announce, changed, html, showError } from "./requests.js";

const BUSY_MS = 1000;
const IDLE_MS = 5000;
const dialog = document.getElementById("dialog");
const shown = new WeakMap();
const loading = new WeakSet();
const outdated = new WeakSet();
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function fill(target, markup, isRefresh = false) {
  const hadFocus = target.contains(document.activeElement);
  const place = all("a, button", target).indexOf(document.activeElement);
  target.innerHTML = markup;
  shown.set(target, markup);
  activate(target);
  if (dialog.contains(target) && !dialog.open) dialog.showModal();
  if (hadFocus) {
    target.tabIndex = -1;
    const next = target.querySelector(".done button") ?? (isRefresh && all("a, button", target)[place]);
    (next || target).focus({ preventScroll: true });
  }
}

export function activate(within) {
  for (const time of all("time", within)) time.textContent = times.format(new Date(time.dateTime));
  for (const panel of all("[data-lazy]", within)) {
    if (!panel.closest("details:not([open])")) load(panel);
  }
  const news = all("[data-announce]", within).map((element) => element.textContent);
  if (news.length) announce(news.join(" "));
}

async function load(panel) {
  if (loading.has(panel)) return void outdated.add(panel);
  const isFirst = "lazy" in panel.dataset;
  delete panel.dataset.lazy;
  loading.add(panel);
  try {
    const markup = await html(panel.dataset.source);
    // A refresh must not take away an offer to undo.
    if (isFirst || (markup !== shown.get(panel) && !panel.querySelector(".done"))) fill(panel, markup, true);
  } catch (error) {
    if (isFirst) {
      panel.replaceChildren();
      showError(panel, error);
    }
  }
  loading.delete(panel);
  if (outdated.delete(panel)) load(panel);
}

async function watch(pulse) {
  const mark = () => pulse.firstElementChild.dataset.mark;
  const before = mark();
  if (!document.hidden) {
    await load(pulse);
    if (mark() !== before) changed();
    else all("[data-live=always]").forEach(load);
  }
}

export function startPanels() {
  activate(document);
  document.addEventListener("toggle", ({ target }) => target.open && activate(target), true);
  document.addEventListener("changed", () => all("[data-live]").forEach(load));
  document.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-dialog], [data-reload], [data-more]");
    if (!button) return;
    const { dialog: source, reload, more } = button.dataset;
    try {
      const markup = await html(source ?? reload ?? more);
      if (source) fill(document.getElementById("dialog-body"), markup);
      else if (reload) fill(button.closest("[data-source]"), markup);
      else {
        const item = button.closest("li");
        item.insertAdjacentHTML("afterend", markup);
        item.nextElementSibling.querySelector("a").focus();
        item.remove();
      }
    } catch (error) {
      showError(button.parentElement, error);
    }
  });

  const pulse = document.getElementById("pulse");
  if (!pulse) return;
  let timer;
  let due = Infinity;
  // A look is never put off, or quick answers one after another would keep it away.
  const schedule = (delay) => {
    if (performance.now() + delay >= due) return;
    due = performance.now() + delay;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      due = Infinity;
      await watch(pulse);
      schedule(pause());
    }, delay);
  };
  const pause = () => (pulse.querySelector(".busy") ? BUSY_MS : IDLE_MS);
  schedule(pause());
  document.addEventListener("changed", () => schedule(BUSY_MS / 2));
}
