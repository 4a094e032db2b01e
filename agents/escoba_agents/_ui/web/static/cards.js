// Cards as pictures, as small chips within text, and as words.

import { h } from "./dom.js";

const SUITS = ["coins", "cups", "swords", "clubs"];
const RANKS = ["ace", "2", "3", "4", "5", "6", "7", "jack (8)", "horse (9)", "king (10)"];

const suitOf = (card) => Math.floor(card / 10);
export const valueOf = (card) => (card % 10) + 1;
const nameOf = (card) => `${RANKS[card % 10]} of ${SUITS[suitOf(card)]}`;

/** A card's face, or its back for null. */
export function picture(card, alt = card === null ? "hidden card" : nameOf(card)) {
  const src = card === null ? "art/back.svg" : `art/card-${card}.svg`;
  return h("img", { src, alt, draggable: "false", decoding: "sync" });
}

export function chip(card) {
  const sign = h("img", { src: `art/suit-${suitOf(card)}.svg`, alt: "" });
  const label = nameOf(card);
  return h("span.chip", { role: "img", "aria-label": label, title: label }, valueOf(card), sign);
}

export function moveChips({ card, take, escoba }) {
  const taken = take.length > 0 && [h("small", {}, "takes"), take.map(chip)];
  return h("span.move", {}, chip(card), taken, escoba && h("b.tag", {}, "escoba"));
}

/** Held from the start, so that no card is blank when it is first turned over. */
export const wholeDeck = Array.from({ length: 40 }, (_, card) => picture(card));
