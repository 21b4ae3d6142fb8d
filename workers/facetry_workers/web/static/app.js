import { startFinders } from "./finder.js";
import { startForms } from "./forms.js";
import { startPanels } from "./panels.js";
import { all } from "./requests.js";
import { startReview } from "./review.js";

// A key presses the visible control whose data-key names it.
function onKey(event) {
  if (event.key === "Escape") closeMenus();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select, dialog *")) return;
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return;
  const digit = event.key !== "/" && event.code.match(/^Digit(\d)$/)?.[1];
  const key = digit ? (event.shiftKey ? "shift+" : "") + digit : event.key.toLowerCase();
  const control = all("[data-key]").find((each) => each.dataset.key === key && each.checkVisibility());
  if (control || (key === "enter" && event.target.closest(".card"))) event.preventDefault();
  if (control) key === "/" ? control.focus() : control.click();
}

function closeMenus(except) {
  for (const menu of all(".menu[open]")) menu.open = menu === except;
}

// The code of a sign-in link leaves the address bar, and the history, before it is sent.
function signInByLink(form) {
  if (!location.hash.startsWith("#fcl_")) return;
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.requestSubmit();
  form.reset();
}

startPanels();
startForms();
startFinders();
document.addEventListener("keydown", onKey);
document.addEventListener("click", ({ target }) => closeMenus(target.closest(".menu")));
document.querySelector(".top [aria-current=page]")?.scrollIntoView({ block: "nearest", inline: "center" });
if (matchMedia("(max-width: 52rem)").matches) {
  for (const details of all("[data-folded-on-phones]")) details.open = false;
}
all("#deck").forEach(startReview);
for (const form of all("#sign-in")) {
  signInByLink(form);
  addEventListener("hashchange", () => signInByLink(form));
}
