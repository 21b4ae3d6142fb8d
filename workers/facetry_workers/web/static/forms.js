// Forms are sent in the background, so that a refusal appears beside what was typed.
// data-into names where the answer goes: a selector, or "slot" for the nearest data-slot.

import { fill } from "./panels.js";
import { all, announce, ask, changed, clearErrors, html, showError } from "./requests.js";

const TYPING_PAUSE_MS = 250;

async function send(form, submitter) {
  if (form.ariaBusy === "true" || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const data = new FormData(form, submitter);
  const action = form.getAttribute("action");
  const { into } = form.dataset;
  const target = into === "slot" ? form.closest("[data-slot]") : into && document.querySelector(into);
  form.ariaBusy = "true";
  clearErrors(form);
  try {
    all("[data-most-bytes]", form).forEach(checkSize);
    const response = await (form.method === "post"
      ? ask(action, { method: "POST", body: data })
      : ask(`${action}?${new URLSearchParams(data)}`));
    if (response.headers.has("Location")) return go(response.headers.get("Location"));
    fill(target, await response.text());
    if (target.querySelector("[data-stored]")) form.reset();
    if (!target.closest("dialog")) target.scrollIntoView({ block: "nearest" });
    if (form.method === "post") changed();
  } catch (error) {
    for (const details of all("[data-on-error]", form)) details.open = true;
    showError(form.checkVisibility() ? form : target, error).scrollIntoView({ block: "nearest" });
  } finally {
    form.ariaBusy = null;
  }
}

// The server would refuse it too, but a browser reports that as a broken connection.
function checkSize({ files, dataset: { mostBytes } }) {
  if ([...files].reduce((sum, file) => sum + file.size, 0) > mostBytes) {
    throw new Error(`The files come to over ${mostBytes / 2 ** 20} MB. Send fewer at a time.`);
  }
}

function go(url) {
  const isHere = new URL(url, location).href === location.href;
  isHere ? location.reload() : location.assign(url);
}

export function pick(listId, value) {
  const list = document.getElementById(listId);
  if (all("input", list).some((input) => input.value === value)) return;
  const item = document.getElementById(`${listId}-item`).content.cloneNode(true);
  item.querySelector("input").value = item.querySelector("bdi").textContent = value;
  item.querySelector("button").ariaLabel = `Remove ${value}`;
  list.append(item);
  announce(`Chose ${value}`);
}

const tickBoxes = (formId) => all(`input[type=checkbox][form=${formId}]`);
const ticked = (formId) => tickBoxes(formId).filter((box) => box.checked);

function onClick({ target }) {
  const button = target.closest("button");
  if (!button) return;
  const data = button.dataset;
  if (data.pick) pick(data.list, data.pick);
  if ("pickLikely" in data) all(".likely[data-pick]").forEach((option) => option.click());
  if ("unpick" in data) {
    const list = button.closest("ul");
    button.closest("li").remove();
    (list.querySelector("button") ?? list.parentElement.querySelector("input[dir]")).focus();
  }
  if (data.withTicked) {
    const url = new URL(data.withTicked, location);
    for (const box of ticked(button.form.getAttribute("id"))) url.searchParams.append("id", box.value);
    location.assign(url);
  }
}

function onChange({ target }) {
  if ("auto" in target.dataset) {
    sessionStorage.focus = target.id;
    target.form.requestSubmit();
  }
  if (target.dataset.tickAll) {
    for (const box of tickBoxes(target.dataset.tickAll)) box.checked = target.checked;
  }
  countTicked();
}

function countTicked() {
  for (const counter of all("[data-ticked]")) {
    const everything = counter.closest("form").querySelector("[name=all]:checked");
    counter.textContent = Number(everything?.value ?? ticked(counter.dataset.ticked).length).toLocaleString("en");
  }
}

function suggestWhileTyping(area) {
  const target = document.querySelector(area.dataset.into);
  let timer;
  let latest = 0;
  const suggest = async () => {
    const number = ++latest;
    const body = new FormData(area.closest("form"));
    try {
      const markup = await html(area.dataset.whileTyping, { method: "POST", body });
      if (number === latest) fill(target, markup);
    } catch (error) {
      showError(target, error);
    }
  };
  area.addEventListener("input", () => {
    timer ??= setTimeout(() => {
      timer = null;
      suggest();
    }, TYPING_PAUSE_MS);
  });
}

function acceptDrops(zone) {
  const input = zone.querySelector("input");
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      showError(input.form, new Error("Drop the files that are in the folder, or a ZIP of it."));
    } else {
      input.files = event.dataTransfer.files;
      input.form.querySelector(".primary").focus();
    }
  });
}

export function startForms() {
  document.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    const method = submitter?.getAttribute("formmethod") ?? form.method;
    if (event.defaultPrevented || method === "dialog" || (method === "get" && !form.dataset.into)) return;
    event.preventDefault();
    send(form, submitter);
  });
  // An address that people share holds only the filters that are set.
  document.addEventListener("formdata", ({ target, formData }) => {
    if (target.method !== "get") return;
    const entries = [...formData];
    for (const [key] of entries) formData.delete(key);
    for (const [key, value] of entries) if (value !== "") formData.append(key, value);
  });
  document.addEventListener("click", onClick);
  document.addEventListener("change", onChange);
  document.addEventListener("input", ({ target }) => {
    if ("ticks" in target.dataset) target.previousElementSibling.checked = true;
  });
  addEventListener("pageshow", countTicked);
  all("[data-while-typing]").forEach(suggestWhileTyping);
  all("[data-drop]").forEach(acceptDrops);
  document.querySelector("[data-at-once]")?.click();
  if (sessionStorage.focus) document.getElementById(sessionStorage.focus)?.focus();
  sessionStorage.removeItem("focus");
}
