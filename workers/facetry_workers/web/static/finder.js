// The type-ahead over categories: a combobox, whose options the server renders.

import { pick } from "./forms.js";
import { all, html, showError } from "./requests.js";

const lookups = new WeakMap();
const listOf = (input) => document.getElementById(input.getAttribute("aria-controls"));
const optionsOf = (input) => all("[data-value]", listOf(input));
const activeOf = (input) => listOf(input).querySelector("[aria-selected=true]");

function expand(input, isOpen) {
  listOf(input).hidden = !isOpen;
  input.ariaExpanded = isOpen;
  if (!isOpen) highlight(input, null);
}

function highlight(input, option) {
  for (const each of optionsOf(input)) each.ariaSelected = each === option;
  if (option) input.setAttribute("aria-activedescendant", option.id);
  else input.removeAttribute("aria-activedescendant");
}

async function look(input) {
  const typed = input.value;
  const list = listOf(input);
  try {
    const markup = await html(`${input.dataset.find}&q=${encodeURIComponent(typed)}`);
    if (typed !== input.value || document.activeElement !== input) return;
    list.innerHTML = markup;
    optionsOf(input).forEach((option, number) => (option.id = `${list.id}-${number}`));
    expand(input, true);
    // A slip of the finger must not create a category, so a new one is never preselected.
    highlight(input, list.querySelector("[data-value]:not([data-new])"));
    list.scrollIntoView({ block: "nearest" });
  } catch (error) {
    showError(input.parentElement, error);
  }
}

function choose(input, { dataset: { value } }) {
  const { then } = input.dataset;
  expand(input, false);
  input.value = then ? "" : value;
  if (then === "submit") {
    const field = Object.assign(input.nextElementSibling, { value, disabled: false });
    input.form.requestSubmit();
    field.disabled = true;
  } else if (then) pick(then, value);
}

function move(input, step) {
  if (listOf(input).hidden) return void lookups.set(input, look(input));
  const options = optionsOf(input);
  const at = options.indexOf(activeOf(input));
  highlight(input, options.at(at < 0 ? Math.min(step, 0) : (at + step) % options.length));
}

async function onKey(event) {
  const input = event.target;
  if (!input.dataset?.find || event.isComposing) return;
  if (event.key === "Escape") {
    if (listOf(input).hidden) input.closest(".card")?.focus();
    expand(input, false);
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    await lookups.get(input);
    move(input, event.key === "ArrowDown" ? 1 : -1);
  } else if (event.key === "Enter") {
    event.preventDefault();
    await lookups.get(input);
    if (activeOf(input)) choose(input, activeOf(input));
    else move(input, 1);
  }
}

export function startFinders() {
  document.addEventListener("input", ({ target }) => {
    if (target.dataset.find) lookups.set(target, look(target));
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("focusout", ({ target }) => target.dataset?.find && expand(target, false));
  document.addEventListener("mousedown", (event) => {
    if (event.target.closest("[role=listbox]")) event.preventDefault(); // the input keeps the focus
  });
  document.addEventListener("click", ({ target }) => {
    const option = target.closest("[role=option][data-value]");
    if (option) choose(option.closest(".finder").querySelector("input"), option);
  });
}
