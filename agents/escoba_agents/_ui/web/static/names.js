// Players' names, which stay apart however little room they get.

import { h } from "./dom.js";

const SHORTEST_CUT = 5; // characters: a shorter shared start isn't worth an ellipsis
const OPTION_LENGTH = 19; // characters that a phone's select shows
const PATH = /^.{4,}(\/|\\|\.py:)(?=.)/;

/** The longest start that a name shares with another, without splitting a number. */
function sharedStart(name, names) {
  const letters = [...name];
  const lengths = names
    .filter((other) => other !== name)
    .map((other) => [...other])
    .map((other) => letters.findIndex((letter, at) => letter !== other[at]));
  const start = letters.slice(0, Math.max(0, ...lengths)).join("");
  return start.length < SHORTEST_CUT ? "" : start.replace(/\d+$/, "");
}

/** A name in two parts. The first says less: it is a path, or the start of another name too. */
function split(name, names) {
  const start = sharedStart(name, names) || name.match(PATH)?.[0] || "";
  return [start, name.slice(start.length)];
}

/** A seat's name, whose first part is cut first when it doesn't fit. */
export function nameTag(names, seat) {
  const parts = split(names[seat], names).map((part) => part && h("span", {}, part));
  return h("span.name", { title: names[seat] }, parts);
}

/** The options of a select, which would cut a long name's end, where it differs from the others. */
export function nameOptions(names) {
  const labels = names.map((name) => {
    const [start, end] = split(name, names);
    const kept = [...start].slice(0, Math.max(2, OPTION_LENGTH - 1 - end.length)).join("");
    return kept.length + 1 < start.length ? `${kept}…${end}` : name;
  });
  const shown = new Set(labels).size === names.length ? labels : names;
  return names.map((name, i) => h("option", { value: name, title: name }, shown[i]));
}

export const sideName = (names, side) => side.seats.map((seat) => names[seat]).join(" & ");

export function sideTag(names, side) {
  const tags = side.seats.map((seat, i) => [i > 0 && h("span", {}, " & "), nameTag(names, seat)]);
  return h("span.side", {}, tags);
}
