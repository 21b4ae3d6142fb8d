// The review deck. The next card shows at once, and answers are saved in order behind it.

import { all, announce, ask, changed, clearErrors, html, showError } from "./requests.js";

const FEWEST_IN_HAND = 5;
const MOST_SKIPPED = 2000;

export function startReview(deck) {
  const questions = document.getElementById("questions");
  const undoForm = document.getElementById("unanswer");
  const hand = [];
  const answered = [];
  const seen = new Set();
  let saving = Promise.resolve();
  let unsaved = 0;
  let isFetching = false;
  let isExhausted = false;

  const post = (form, body) => [form.getAttribute("action"), { method: "POST", body }];
  const title = (card) => card.querySelector("h2").textContent;

  function say(text) {
    document.getElementById("last").textContent = text;
    announce(text);
  }

  function show() {
    undoForm.querySelector("button").disabled = !answered.length;
    if (hand.length) {
      if (deck.firstElementChild !== hand[0]) {
        const isElsewhere = document.activeElement.matches(".toolbar *, .top *");
        deck.replaceChildren(hand[0]);
        if (!isElsewhere) hand[0].focus({ preventScroll: true });
        if (deck.getBoundingClientRect().top < 0) deck.scrollIntoView();
      }
    } else if (isExhausted) {
      deck.replaceChildren(document.getElementById("finished").content.cloneNode(true));
    } else {
      deck.innerHTML = '<p class="waiting">Choosing documents…</p>';
    }
    if (hand.length < FEWEST_IN_HAND && !isExhausted && !isFetching) fetchCards();
  }

  async function fetchCards() {
    const body = new FormData(questions);
    for (const id of [...seen].slice(-MOST_SKIPPED)) body.append("skip", id);
    const batch = document.createElement("template");
    isFetching = true;
    try {
      batch.innerHTML = await html(...post(questions, body));
    } catch (error) {
      if (!hand.length) {
        deck.replaceChildren();
        showError(deck, error);
      }
      return;
    } finally {
      isFetching = false;
    }
    const cards = all(".card", batch.content);
    for (const card of cards) seen.add(card.dataset.id);
    hand.push(...cards);
    isExhausted = !cards.length;
    show();
  }

  function save(work, onFailure) {
    unsaved++;
    saving = saving.then(work).then(changed, onFailure).finally(() => unsaved--);
  }

  function bringBack(card) {
    if (hand.includes(card)) hand.splice(hand.indexOf(card), 1);
    hand.unshift(card);
    show();
  }

  function answer(form, submitter) {
    const step = { card: hand.shift(), verdicts: [], proposals: [] };
    const body = new FormData(form, submitter);
    const chosen = body.getAll(body.has("agree") ? "likely" : "chosen");
    clearErrors(step.card);
    answered.push(step);
    say(`${chosen.join(", ") || "No"}: ${title(step.card)}`);
    save(
      async () => {
        Object.assign(step, await (await ask(...post(form, body))).json());
        if (step.proposals.length) say(`Proposed ${chosen.join(", ")}. An editor has to accept it.`);
      },
      (error) => {
        if (answered.includes(step)) answered.splice(answered.indexOf(step), 1);
        say("Not saved.");
        bringBack(step.card);
        showError(form, error);
      },
    );
    show();
  }

  function skip() {
    answered.push({ card: hand[0], verdicts: [], proposals: [] });
    say(`Skipped: ${title(hand.shift())}`);
    show();
  }

  function undo() {
    const step = answered.pop();
    const form = step.card.querySelector("form");
    say("Undone.");
    form.reset();
    bringBack(step.card);
    save(
      () => {
        const body = new FormData(undoForm);
        body.append("id", step.card.dataset.id);
        for (const id of step.verdicts) body.append("verdict", id);
        for (const number of step.proposals) body.append("proposal", number);
        return ask(...post(undoForm, body));
      },
      (error) => {
        say("Not undone.");
        showError(form, error);
      },
    );
  }

  deck.addEventListener("submit", (event) => {
    event.preventDefault();
    answer(event.target, event.submitter);
  });
  deck.addEventListener("click", ({ target }) => target.closest("[data-skip]") && skip());
  undoForm.addEventListener("submit", (event) => {
    event.preventDefault();
    undo();
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  show();
}
