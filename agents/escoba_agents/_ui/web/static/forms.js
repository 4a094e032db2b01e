// The dialogs for a new game and for opening a record.

import { $, fill, h, plural, sentence } from "./dom.js";

const MAX_FILE_MB = 100;
const ROLES = {
  2: ["Opponent"],
  3: ["On your right", "On your left"],
  4: ["On your right", "Across", "On your left"],
  teams: ["On your right", "Partner", "On your left"],
};

/** Run a dialog's task. The dialog closes if that works, and otherwise says why not. */
export async function attempt(form, task) {
  const [problem, button] = [form.querySelector(".problem"), form.querySelector(".primary")];
  if (button.disabled) return;
  fill(problem);
  button.disabled = true;
  form.ariaBusy = "true";
  try {
    await task(() => form.closest("dialog").close());
  } catch (error) {
    fill(problem, sentence(error.message));
  }
  button.disabled = false;
  form.ariaBusy = null;
}

function onSubmit(form, task) {
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(form, task);
  };
}

export function prepareNewGame({ agents, rules }, start) {
  const form = $("new-form");
  const { table, length, count, prime } = Object.fromEntries(
    [...form.elements].map((e) => [e.name, e]),
  );
  const chosen = () => [...$("opponents").querySelectorAll("select")].map((select) => select.value);
  const counts = { target: rules.target, rounds: rules.rounds ?? 1 };
  table.onchange = () => {
    const before = chosen();
    const field = (role, i) => {
      const select = h(
        "select",
        {},
        agents.map((name) => h("option", { value: name }, name)),
      );
      select.value = before[i] ?? before[0] ?? agents[0];
      return h("label", {}, role, select);
    };
    fill($("opponents"), ROLES[table.value].map(field));
  };
  length.onchange = () => (count.value = counts[length.value]);
  table.value = rules.teams ? "teams" : rules.players;
  length.value = rules.rounds ? "rounds" : "target";
  prime.value = rules.prime;
  table.onchange();
  length.onchange();
  onSubmit(form, (close) => {
    const opponents = chosen();
    const seating = { players: opponents.length + 1, teams: table.value === "teams" };
    const rules = { ...seating, [length.value]: count.valueAsNumber, prime: prime.value };
    return start({ rules, opponents }, close);
  });
}

export function prepareOpenRecord(open) {
  const form = $("study-form");
  onSubmit(form, async (close) => {
    const { file, number } = form.elements;
    await open(await readGame(file.files[0], number.valueAsNumber), close);
  });
}

/** Return one game's line from a file in UTF-8 or marked UTF-16. */
async function readGame(file, number) {
  if (file.size > MAX_FILE_MB * 1e6) throw new Error(`the page opens at most ${MAX_FILE_MB} MB`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  const text = new TextDecoder(encoding).decode(bytes);
  const games = text.split(/[\r\n]+/).filter((line) => line.trim());
  if (number > games.length) throw new Error(`the file has ${plural(games.length, "game")}`);
  return games[number - 1];
}
