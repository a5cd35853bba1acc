// Every page works without this. With it, an answer is sent at once and the page is redrawn in place.
"use strict";
document.documentElement.classList.add("scripted");

const PAUSE_MS = 350; // arrow keys pass through the options on the way to the one that is meant
const liveForm = () => document.querySelector("form[data-live]");
const controlsIn = (parent) => [...(parent?.querySelectorAll("input[id], select[id]") ?? [])];
const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
const stateOf = (field) => (isTicked(field) ? field.checked : field.value);
let queue = Promise.resolve();
let underWay = 0;
let isRedrawing = false;
let timer;

function stateAsDrawn(field) {
  if (field.options) return field.querySelector("[selected]")?.value;
  return isTicked(field) ? field.defaultChecked : field.defaultValue;
}

// A number that is still being typed goes as it was drawn, unless its own button was pressed.
function answers(pressed) {
  const typing = document.activeElement.closest(".number");
  const held = typing && typing.id !== pressed?.group ? controlsIn(typing) : [];
  const states = new Map(controlsIn(liveForm()).map((field) => [field.id, stateOf(field)]));
  const body = new URLSearchParams(new FormData(liveForm()));
  for (const field of held) {
    states.set(field.id, stateAsDrawn(field));
    if (stateAsDrawn(field)) body.set(field.name, stateAsDrawn(field));
    else body.delete(field.name);
  }
  if (pressed?.name) body.set(pressed.name, pressed.value);
  return { body, states };
}

function send(pressed) {
  timer = clearTimeout(timer);
  underWay++;
  queue = queue.then(() => liveForm() && exchange(pressed)).catch(showFailure).finally(() => underWay--);
}

function sendSoon() {
  clearTimeout(timer);
  timer = setTimeout(send, PAUSE_MS);
}

async function exchange(pressed) {
  const { body, states } = answers(pressed);
  document.querySelector("main").setAttribute("aria-busy", "true");
  const response = await fetch(liveForm().action, { method: "POST", body, keepalive: true });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (page.querySelector("form[data-live]")) return redraw(page.querySelector("main"), states);
  if (!page.querySelector("main")) throw new Error("The answer is not one of the app's pages.");
  // The session may be over, so the patient's name goes too.
  document.title = page.title;
  document.body.replaceWith(page.body);
}

// What the user did while the answer was on its way is carried over, and so is each choice of unit.
function redraw(fresh, sent) {
  const old = document.querySelector("main");
  const focused = document.activeElement;
  const top = focused.getBoundingClientRect().top;
  const carried = controlsIn(old).filter((field) => stateOf(field) !== sent.get(field.id) || field.matches(".number select"));
  const opened = [...old.querySelectorAll("details[id][open]")].map((one) => one.id);
  const section = focused.closest("[data-home]")?.id;
  isRedrawing = true; // taking a field away blurs it, which is no answer
  old.replaceWith(fresh);
  isRedrawing = false;
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const field of carried) {
    const same = document.getElementById(field.id);
    if (same) same[isTicked(field) ? "checked" : "value"] = stateOf(field);
  }
  const target = document.getElementById(focused.id) ?? document.getElementById(section);
  for (let above = target?.parentElement; above; above = above.parentElement) {
    if (above.matches("details") && !above.firstElementChild.contains(target)) above.open = true;
  }
  target?.focus({ preventScroll: true });
  if (target?.id === focused.id) scrollBy(0, target.getBoundingClientRect().top - top);
  if (target?.type === "text") target.setSelectionRange(target.value.length, target.value.length);
  const news = fresh.querySelector(".notice.fault:not(:empty), .lead");
  document.getElementById("news").textContent = news?.innerText ?? "";
}

// The old figures stay dimmed, since they may no longer be true.
function showFailure() {
  const notice = document.getElementById("unsent");
  notice.textContent = "The last change did not reach the server. Check the connection, and reload this page.";
  notice.scrollIntoView();
}

// An answer that is still waiting goes before the page is left, and a refused one is seen first.
async function leaveOnceSent(event, leave) {
  if (!timer && !underWay) return;
  event.preventDefault();
  if (timer) send();
  await queue;
  if (!document.querySelector(".notice.fault:not(:empty)")) leave();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form !== liveForm()) return leaveOnceSent(event, () => form.requestSubmit(submitter));
  event.preventDefault();
  // Enter in a number's field presses that field's own button.
  const group = document.activeElement.closest(".number");
  const { name, value } = group?.querySelector("button") ?? submitter ?? {};
  send({ name, value, group: group?.id });
});

document.addEventListener("change", (event) => {
  if (event.target.form === liveForm() && !event.target.closest(".number")) sendSoon();
});

// A number goes only once its unit has had its turn too, and a unit never goes alone.
document.addEventListener("focusout", (event) => {
  const group = event.target.closest(".number");
  if (!group || isRedrawing || group.contains(event.relatedTarget) || !document.hasFocus()) return;
  const fields = controlsIn(group).filter((field) => !field.options || group.querySelector("input").value);
  if (fields.some((field) => stateOf(field) !== stateAsDrawn(field))) sendSoon();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a:not([href^='#'])");
  if (link) leaveOnceSent(event, () => location.assign(link.href));
  if (event.target.id === "print") print();
  if (event.target.id === "copy") {
    document.getElementById("note").select();
    // The Clipboard API is refused inside an EHR's frame.
    event.target.textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl+C";
  }
});

// The EHR may close its panel at any moment.
addEventListener("pagehide", () => timer && navigator.sendBeacon(liveForm().action, answers().body));
// A page from the browser's history may show an entry that has since changed.
addEventListener("pageshow", (event) => event.persisted && location.reload());
