// The form for a new game, which remembers how it was last filled in.

import { ask } from "./api.js";
import { attempt, show } from "./dialogs.js";
import { $, fill, h } from "./dom.js";
import { nameOptions } from "./names.js";

const ROLES = {
  2: ["Opponent"],
  3: ["On your right", "On your left"],
  4: ["On your right", "Across", "On your left"],
  teams: ["On your right", "Partner", "On your left"],
};

/** The last settings hold until the server is started with other agents or rule options. */
function firstSettings(setup) {
  const saved = JSON.parse(localStorage.getItem("settings"));
  if (saved?.setup === JSON.stringify(setup)) return saved;
  const { players, teams, target, rounds, prime } = setup.rules;
  return {
    setup: JSON.stringify(setup),
    table: teams ? "teams" : String(players),
    opponents: [],
    length: rounds ? "rounds" : "target",
    counts: { target, rounds: rounds ?? 1 },
    prime,
  };
}

/** Fill the form in, and keep the returned settings in step with it. */
function bindForm(setup) {
  const settings = firstSettings(setup);
  const field = (name) => $("new-form").querySelector(`[name=${name}]`);
  const seat = (role, i) => {
    const able = setup.line_ups[settings.table];
    const onchange = () => (settings.opponents[i] = select.value);
    const select = h("select", { onchange }, nameOptions(able));
    const wanted = [settings.opponents[i], settings.opponents[0], able[0]];
    select.value = wanted.find((name) => able.includes(name));
    return h("label", {}, role, select);
  };
  const redraw = {
    table: () => fill($("opponents"), ROLES[settings.table].map(seat)),
    length: () => (field("count").value = settings.counts[settings.length]),
    prime: () => {},
  };
  for (const name of Object.keys(redraw)) {
    field(name).value = settings[name];
    field(name).onchange = () => {
      settings[name] = field(name).value;
      redraw[name]();
    };
    redraw[name]();
  }
  field("count").onchange = ({ target }) => {
    if (target.validity.valid) settings.counts[settings.length] = target.valueAsNumber;
  };
  $("new-form").onchange = () => localStorage.setItem("settings", JSON.stringify(settings));
  return settings;
}

/**
 * Open the form, with an optional `note` above it. `play` gets the new game's state.
 * If dealing `discards` a game, Enter keeps that game.
 */
export async function offerNewGame(play, { note, discards } = {}) {
  const settings = bindForm(await ask("setup"));
  fill($("new-note"), note);
  fill($("deal"), discards ? "End it and deal" : "Deal");
  fill($("no-deal"), discards ? "Keep it" : "Cancel");
  $("new-form").onsubmit = (event) => {
    event.preventDefault();
    attempt($("new-dialog"), async (signal) => {
      const { table, length, counts, prime } = settings;
      const opponents = [...$("opponents").querySelectorAll("select")].map(({ value }) => value);
      const seating = { players: opponents.length + 1, teams: table === "teams" };
      const rules = { ...seating, [length]: counts[length], prime };
      const state = await ask("games", { rules, opponents }, signal);
      return () => play(state);
    });
  };
  show($("new-dialog"));
  $(discards ? "no-deal" : "deal").focus();
}
