// The page: it shows what the server sends, and moves on only when an answer has been saved.

import { SentenceEditor, element } from "./sentence.js";

const POLL_MS = 1000;
// Digits that come this soon after another are one number, for types from the tenth on.
const DIGIT_MS = 700;
const REASONS = {
  keyword: "Chosen for a keyword",
  doubt: "Chosen because the model is unsure",
  missed: "Chosen because it may have an event that the model misses",
  typical: "Chosen as a typical sentence on your subject",
  no_event: "This one may have no event",
  random: "Drawn at random to measure the model, so its guesses are hidden: mark every event",
};
const UNREACHABLE = "The server does not answer, so nothing more is saved. Run eventdet teach again, and open its new address.";

const $ = (id) => document.getElementById(id);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const points = (share) => Math.round(100 * share);

let card = null;
let progress = null;
let active = 0;
let digits = { typed: "", at: 0 };
let isWaiting = false;
let nSent = 0;
let shownTypes = "";

const names = () => progress.types.map((type) => type.name);
// The golden angle keeps any number of colours apart.
const hue = (label) => (210 + 137.5 * names().indexOf(label)) % 360;
const editor = new SentenceEditor($("sentence"), { active: () => names()[active], hue }, render);

async function call(action, fields = {}) {
  const number = ++nSent;
  const options = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${action}`, { ...options, body: JSON.stringify(fields) }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  if (number === nSent) {
    if (reply.progress.error && reply.progress.error !== progress?.error) notify(reply.progress.error);
    progress = reply.progress;
  }
  return reply;
}

// One at a time: a second Enter must not accept a sentence that nobody has seen.
async function act(action, fields) {
  if (isWaiting) return;
  isWaiting = true;
  notify("");
  try {
    const reply = await call(action, fields);
    if ("card" in reply) editor.show((card = reply.card));
    if (reply.notice) notify(reply.notice);
  } catch (error) {
    notify(error.message);
  }
  isWaiting = false;
  render();
  $("sentence").focus({ preventScroll: true });
}

async function poll() {
  if (!isWaiting) {
    await call("progress").then(renderProgress, (error) => notify(error.message));
  }
  if (!progress?.is_finished) setTimeout(poll, POLL_MS);
}

function notify(message) {
  $("notice").textContent = message;
  $("notice").hidden = !message;
}

function render() {
  if (!progress) return;
  const isOld = card !== null && card.place !== null;
  const reason = isOld ? `Your answer ${card.place + 1} of ${progress.n_answers}` : REASONS[card?.chosen_by];
  $("reason").textContent = reason ?? "No sentence is left. Finish, to save the model.";
  $("reason").className = isOld ? "" : (card?.chosen_by ?? "");
  $("before").textContent = card?.before ?? "";
  $("after").textContent = card?.after ?? "";
  editor.render();
  $("sentence").ariaLabel = card?.text ?? "";
  $("spoken").textContent = [editor.selectedText, ...editor.selectedSpans.map((span) => span.label)].join(": ");
  const n = editor.spans.length;
  $("accept-text").textContent = n ? `${isOld ? "Save" : "Accept"} ${count(n, "trigger")}` : "No event here";
  $("accept").disabled = $("skip").disabled = !card;
  $("skip").hidden = isOld;
  $("next").hidden = !isOld;
  renderProgress();
}

function renderProgress() {
  const { estimate, n_labelled, n_learnt } = progress;
  $("total").textContent = `${n_labelled} labelled, ${progress.n_without_events} with no event`;
  $("undo").disabled = !progress.can_undo && !editor.history.length;
  $("back").disabled = place() === 0;
  renderTypes();
  $("missing").hidden = !progress.missing_keywords.length;
  $("missing").textContent = `Not in your text: ${progress.missing_keywords.join(", ")}`;
  $("score").hidden = !estimate;
  $("f").textContent = estimate ? points(estimate.f) : "";
  $("interval").textContent = estimate ? `95% interval ${estimate.interval.map(points).join(" to ")}` : "";
  $("basis").textContent = describeEstimate();
  const model = n_learnt ? `The model has learnt from ${count(n_learnt, "sentence")}.` : "There is no model yet.";
  $("learning").textContent = progress.is_busy ? `${model} Learning…` : model;
  renderEnding();
}

function describeEstimate() {
  const { estimate, n_checked_triggers: have, min_checked_triggers: need } = progress;
  if (estimate) {
    const basis = `${count(estimate.n_sentences, "random sentence")} with ${count(estimate.n_triggers, "trigger")}`;
    return `Measured on ${basis}, which the model has not learnt from. Your keywords alone score ${points(estimate.keywords_f)}.`;
  }
  if (have >= need) return "It comes with the next model.";
  return `One sentence in five is drawn at random to measure the model. That takes ${need} triggers, and they have ${have} so far.`;
}

function renderTypes() {
  const key = JSON.stringify([progress.types, active]);
  if (key === shownTypes) return; // new buttons would lose the focus
  shownTypes = key;
  const buttons = progress.types.map((type, index) => {
    const keywords = type.keywords.join(", ");
    const properties = { className: "type", title: `${type.name}: ${keywords}`, ariaPressed: index === active };
    const cells = [["kbd", index + 1], ["b", type.name], ["span", type.count], ["small", keywords]];
    const button = element("button", properties, ...cells.map(([tag, text]) => element(tag, {}, text)));
    button.style.setProperty("--hue", hue(type.name));
    button.onclick = () => giveType(index);
    return button;
  });
  $("types").replaceChildren(...buttons);
}

function renderEnding() {
  const { is_finished, is_saving, estimate, output } = progress;
  const isEnding = is_finished || is_saving;
  const hasChanged = $("work").hidden !== isEnding;
  $("work").hidden = $("finish").hidden = isEnding;
  $("ending").hidden = !isEnding;
  $("usage").hidden = !is_finished;
  $("ending-title").textContent = is_finished ? "Your model is saved" : "Training your model…";
  $("ending-text").textContent = is_finished
    ? `It is in ${output}, and your labels are in ${progress.labels}. To use it:`
    : `It learns from all ${count(progress.n_labelled, "sentence")}, which takes a minute or so.`;
  $("command").textContent = progress.command;
  $("python").textContent = `import spacy\n\nnlp = spacy.load(${JSON.stringify(output)})\nprint(nlp("Your text.")._.events)`;
  $("ending-score").textContent = estimate
    ? `The last model before it had an F1 of ${points(estimate.f)} (${$("interval").textContent}). ${describeEstimate()}`
    : "The random sentences had too few triggers for an estimate of F1.";
  if (hasChanged) $(isEnding ? "ending-title" : "sentence").focus();
}

function place() {
  return card?.place ?? progress.n_answers;
}

function giveType(index) {
  if (index < 0 || index >= names().length) return;
  active = index;
  editor.mark(names()[index]);
  $("sentence").focus({ preventScroll: true });
}

function typeDigit(digit, at) {
  const joined = digits.typed + digit;
  const isJoined = at - digits.at < DIGIT_MS && Number(joined) <= names().length;
  digits = { typed: isJoined ? joined : digit, at };
  giveType(Number(digits.typed) - 1);
}

function visit(step) {
  if (editor.history.length) return notify("This sentence has changes. Press Enter to save them, or U to undo them.");
  act("visit", { place: place() + step });
}

function openAdding(isType) {
  $("adding-form").reset();
  $("adding-title").textContent = isType ? "Add a type" : "Add a keyword";
  $("adding-error").textContent = "";
  $("new-type").hidden = !isType;
  $("old-type").hidden = isType;
  $("type-name").required = isType;
  $("keywords").required = !isType;
  $("type-choice").replaceChildren(...names().map((name) => new Option(name, name)));
  $("type-choice").value = editor.selectedSpans[0]?.label ?? names()[active];
  $("keywords").value = isType && editor.selectedSpans.length ? "" : editor.selectedText.toLowerCase();
  $("adding").showModal();
  if (!isType) $("keywords").select();
  $(isType ? "type-name" : "keywords").focus();
}

$("adding-form").onsubmit = async (event) => {
  event.preventDefault();
  const type = $($("new-type").hidden ? "type-choice" : "type-name").value;
  const nTypes = names().length;
  try {
    const reply = await call("keywords", { type, keywords: $("keywords").value, id: card?.id ?? null });
    progress = reply.progress;
    if (names().length > nTypes) active = Math.max(names().indexOf(type.trim()), 0);
    editor.addWhereFree(reply.spans);
    $("adding").close();
    $("sentence").focus({ preventScroll: true });
    render();
  } catch (error) {
    $("adding-error").textContent = error.message;
  }
};

$("finishing-form").onsubmit = (event) => {
  event.preventDefault();
  $("finishing").close();
  act("finish");
};

for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}

const BUTTONS = { Enter: "accept", s: "skip", u: "undo", b: "back", n: "next", t: "add-type", k: "add-keyword", f: "finish" };
$("accept").onclick = () => act("answer", { id: card.id, spans: editor.spans, types: names(), revision: card.revision });
$("skip").onclick = () => act("skip", { id: card.id });
$("undo").onclick = () => {
  if (!editor.history.length) return act("undo");
  editor.undo();
  $("sentence").focus({ preventScroll: true });
};
$("back").onclick = () => visit(-1);
$("next").onclick = () => visit(1);
$("add-type").onclick = () => openAdding(true);
$("add-keyword").onclick = () => openAdding(false);
$("finish").onclick = () => {
  $("finishing-text").textContent = `A model learns from ${count(progress.n_labelled, "sentence")}, and is saved to ${progress.output}. You can teach it more later.`;
  $("finishing").showModal();
};

document.addEventListener("keydown", (event) => {
  if (!progress || isWaiting || $("work").hidden || document.querySelector("dialog[open]")) return;
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if ((event.ctrlKey || event.metaKey) && key === "z") key = "u";
  else if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Enter" && event.target.closest("button")) return;
  // By its place too, since Shift may still be down from selecting.
  const digit = /^\d$/.test(key) ? key : event.code.match(/^Digit(\d)$/)?.[1];
  if (key === "ArrowLeft" || key === "ArrowRight") editor.move(key === "ArrowLeft" ? -1 : 1, event.shiftKey);
  else if (key === "ArrowUp" || key === "ArrowDown") editor.jump(key === "ArrowUp" ? -1 : 1);
  else if (key === "Delete" || key === "Backspace") editor.unmark();
  else if (key === "Escape") editor.deselect();
  else if (digit) typeDigit(digit, event.timeStamp);
  else if (!(key in BUTTONS)) return;
  else if (!event.repeat && !$(BUTTONS[key]).hidden) $(BUTTONS[key]).click();
  event.preventDefault();
});

act("next").then(poll);
