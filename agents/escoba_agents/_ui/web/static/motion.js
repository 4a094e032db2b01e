// Pauses and flying cards, at the pace that the person chose.

import { $ } from "./dom.js";

const FLIGHT = 420; // milliseconds, like all times here
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

const paced = (time) => time * Number($("pace").value);
const flightTime = () => (stillness.matches ? 0 : Math.min(FLIGHT, paced(FLIGHT)));

export const pause = (time) => new Promise((done) => setTimeout(done, paced(time)));

/** The transform that puts a box at `from` over the middle of `to`, at about its size. */
function shift(from, to) {
  const x = to.x + to.width / 2 - (from.x + from.width / 2);
  const y = to.y + to.height / 2 - (from.y + from.height / 2);
  return `translate(${x}px, ${y}px) scale(${Math.min(1.5, to.height / from.height)})`;
}

const cards = () => [...$("felt").querySelectorAll("[data-card]")];

/** Redraw the table. Cards glide from where they were, and new ones from the element `origin`. */
export function glide(redraw, origin) {
  const before = new Map(cards().map((card) => [card.dataset.card, card.getBoundingClientRect()]));
  const start = origin?.getBoundingClientRect();
  redraw();
  if (!flightTime()) return;
  for (const card of cards()) {
    const [from, to] = [before.get(card.dataset.card) ?? start, card.getBoundingClientRect()];
    if (!from?.height || (from.x === to.x && from.y === to.y)) continue;
    const frames = { transform: [shift(to, from), "none"], zIndex: [5, 5] };
    card.animate(frames, { duration: flightTime(), easing: "ease-out" });
  }
}

/** Send cards to a pile. They stay out of sight until the next redraw. */
export async function gather(taken, pile) {
  const timing = { duration: flightTime(), easing: "ease-in", fill: "forwards" };
  for (const card of cards().filter((card) => taken.includes(Number(card.dataset.card)))) {
    const end = shift(card.getBoundingClientRect(), pile.getBoundingClientRect());
    card.animate({ transform: ["none", end], opacity: [1, 1, 1, 0], zIndex: [5, 5] }, timing);
  }
  await new Promise((done) => setTimeout(done, flightTime()));
}

export async function shout() {
  const scale = stillness.matches ? [1, 1] : [0.6, 1.05, 1, 1, 1];
  $("shout").animate({ opacity: [0, 1, 1, 1, 0], scale }, paced(1300));
  await pause(1100);
}
