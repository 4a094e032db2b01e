// Choosing a move by its cards. A choice is { card, picks }, or null before a card is clicked.

import { PERSON } from "./table.js";

/** The legal moves that agree with what has been clicked so far. */
export function fitting(moves, { card, picks }) {
  return moves.filter((move) => move.card === card && picks.every((it) => move.take.includes(it)));
}

/** The `look` of the cards on the person's turn. A click calls `onChoice` with the next choice. */
export function choosing({ scene, moves }, choice, onChoice) {
  const offered = new Set(choice ? fitting(moves, choice).flatMap((move) => move.take) : []);
  const choose = (next) => () => onChoice(next);
  return (card) => {
    if (!moves.length) return {};
    if (card === choice?.card) return { mark: "played", onclick: choose(null) };
    if (scene.hands[PERSON].includes(card)) return { onclick: choose({ card, picks: [] }) };
    if (!choice) return {};
    const others = choice.picks.filter((pick) => pick !== card);
    if (others.length < choice.picks.length) {
      return { mark: "taken", onclick: choose({ ...choice, picks: others }) };
    }
    if (!offered.has(card)) return { mark: "idle" };
    return { mark: "offered", onclick: choose({ ...choice, picks: [...others, card] }) };
  };
}
