// The list of a round's plays.

import { chip, moveChips } from "./cards.js";
import { $, fill, h, plural } from "./dom.js";
import { nameTag } from "./names.js";

/** "1 escoba" or "2 escobas": each has one of the opening cards face up. */
export function openingEscobas({ opening, sides }) {
  const faceUp = sides[opening.side].escobas.filter((card) => opening.cards.includes(card));
  return plural(faceUp.length, "escoba");
}

/** The entry for opening cards that the dealer took, if there were any. */
export function openingEntry({ names, scene }) {
  if (!scene.opening) return null;
  const cards = scene.opening.cards.map(chip);
  const made = h("b.tag", {}, openingEscobas(scene));
  const dealt = h("span.move", {}, h("small", {}, "deals"), cards, made);
  return h("li.plain", {}, nameTag(names, scene.dealer), dealt);
}

/** List a game in progress, the latest play first. */
export function drawLog(game) {
  const entry = (play) => h("li.plain", {}, nameTag(game.names, play.seat), moveChips(play));
  fill($("log"), game.scene.plays.map(entry).reverse(), openingEntry(game));
}
