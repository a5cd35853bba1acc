// Asks for the cards again while the app is in use, and on a return from its tab. Without this, a reload does it.
const BETWEEN_LOOKS_MS = 1500;
const lines = () => [...document.querySelectorAll("#cards li")];
let isLooking = false;

async function look() {
  const cards = document.getElementById("cards");
  if (!cards || isLooking || document.hidden) return;
  isLooking = true;
  const answer = await fetch(cards.dataset.again).catch(() => null);
  if (answer?.status === 200) {
    const before = new Set(lines().map((line) => line.textContent));
    cards.outerHTML = await answer.text();
    for (const line of lines()) line.classList.toggle("new", !before.has(line.textContent));
    document.getElementById("changed").textContent = "The card has changed. New lines are marked.";
  }
  isLooking = false;
}

setInterval(() => document.hasFocus() && document.activeElement?.closest("#app") && look(), BETWEEN_LOOKS_MS);
addEventListener("focus", look);
