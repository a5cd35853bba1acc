// Every page works without this. With it, an answer is sent at once and the page is redrawn in place.
"use strict";
document.documentElement.classList.add("scripted");

const PAUSE_MS = 350; // arrow keys pass through the options on the way to the one that is meant
const liveForm = () => document.querySelector("form[data-live]");
let queue = Promise.resolve();
let timer;

function send(button) {
  clearTimeout(timer);
  timer = undefined;
  const pressed = button?.name ? [button.name, button.value] : null;
  queue = queue.then(() => exchange(pressed)).catch(showFailure);
}

function sendSoon() {
  clearTimeout(timer);
  timer = setTimeout(send, PAUSE_MS);
}

async function exchange(pressed) {
  const sent = new URLSearchParams(new FormData(liveForm()));
  if (pressed) sent.set(...pressed);
  document.querySelector("main").setAttribute("aria-busy", "true");
  const response = await fetch(liveForm().action, { method: "POST", body: sent, keepalive: true });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (page.querySelector(".refusal")) {
    // The session may be over, so the patient's name goes too.
    document.title = page.title;
    document.body.replaceWith(page.body);
  } else redraw(page.querySelector("main"), sent);
}

// What the user did while the answer was on its way is carried over.
function redraw(fresh, sent) {
  const old = document.querySelector("main");
  const focused = document.activeElement;
  const top = focused.getBoundingClientRect().top;
  const changed = [...new FormData(liveForm())].filter(([name, value]) => sent.get(name) !== value);
  const opened = [...old.querySelectorAll("details[id][open]")].map((one) => one.id);
  const section = focused.closest("[data-home]")?.id;
  old.replaceWith(fresh);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const [name, value] of changed) {
    const field = liveForm()?.elements[name];
    if (field && field.type !== "hidden") field.value = value;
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
  if (notice) notice.textContent = "The last change did not reach the server. Check the connection, and reload this page.";
  notice?.scrollIntoView();
}

// The EHR may close its panel at any moment.
addEventListener("pagehide", () => timer && navigator.sendBeacon(liveForm().action, new URLSearchParams(new FormData(liveForm()))));

document.addEventListener("submit", (event) => {
  if (event.target !== liveForm()) return;
  event.preventDefault();
  // Enter in a number's field presses that field's own button.
  send(document.activeElement.closest(".number")?.querySelector("button") ?? event.submitter);
});

document.addEventListener("change", (event) => {
  if (event.target.form !== liveForm() || event.target.closest(".number")) return;
  sendSoon();
});

// A number goes only once its unit has had its turn too.
document.addEventListener("focusout", (event) => {
  const group = event.target.closest(".number");
  if (!group || group.contains(event.relatedTarget) || !document.hasFocus()) return;
  const isEdited = (field) =>
    field.options ? !field.selectedOptions[0].defaultSelected
      : field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
  if ([...group.querySelectorAll("input, select")].some(isEdited)) sendSoon();
});

document.addEventListener("click", async (event) => {
  // An answer that is still waiting goes before the next page is asked for.
  const link = event.target.closest("nav a");
  if (link && (timer || document.querySelector("[aria-busy]"))) {
    event.preventDefault();
    if (timer) send();
    await queue;
    if (!document.querySelector(".notice.fault:not(:empty)")) location.assign(link.href);
  }
  if (event.target.id === "print") print();
  if (event.target.id === "copy") {
    document.getElementById("note").select();
    // The Clipboard API is refused inside an EHR's frame.
    event.target.textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl+C";
  }
});
