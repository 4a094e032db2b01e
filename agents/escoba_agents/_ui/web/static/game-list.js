// The dialog in which a file's games are listed, sorted and opened.

import { attempt } from "./dialogs.js";
import { $, fill, h, plural } from "./dom.js";
import { nameOptions, sideTag } from "./names.js";
import { checkUnchanged, marginOf, readGames } from "./record-file.js";

const PAGE = 100; // games listed at a time

export class GameList {
  #chosen = null; // { file, text, games, players }
  #order = { by: "number", sign: 1 };
  #shown = PAGE;
  #open = null; // the game on the table, if it is from this file

  /** `load(record, source, signal)` asks for a game, and returns the function that shows it. */
  constructor(load) {
    this.load = load;
    $("choose-file").onclick = () => $("file").click();
    $("file").onchange = () => {
      const [file] = $("file").files;
      $("file").value = ""; // or choosing the same file again would go unheard
      if (file) attempt($("study-dialog"), (signal) => this.#read(file, signal));
    };
    $("player").onchange = () => this.#draw();
    for (const by of ["number", "margin"]) $(`by-${by}`).onclick = () => this.#sort(by);
    $("more-games").onclick = () => {
      const first = this.#shown;
      this.#shown += PAGE;
      this.#draw();
      $("game-rows").children[first].querySelector("button").focus();
    };
    $("go-to-game").onsubmit = (event) => {
      event.preventDefault();
      this.#pick(this.#chosen.games[$("game-number").valueAsNumber - 1]);
    };
  }

  /** Hear that the table now shows something else. */
  forgetOpen() {
    this.#open = null;
  }

  /** Bring the list up to date in a dialog that has just opened. */
  reveal() {
    if (!this.#chosen) return;
    this.#draw();
    $("game-rows").querySelector("[aria-current] button")?.focus();
  }

  async #read(file, signal) {
    this.#chosen = this.#open = null;
    $("games").hidden = true;
    fill($("file-name"), file.name);
    const { games, players } = (this.#chosen = await readGames(file, signal));
    fill($("file-name"), `${file.name}: ${plural(games.length, "game")}`);
    fill($("player"), nameOptions(players));
    Object.assign($("game-number"), { value: "", max: games.length });
    $("go-to-game").hidden = games.length <= PAGE;
    $("games").hidden = false;
    this.#order = { by: "number", sign: 1 };
    this.#shown = PAGE;
    this.#draw();
    return games.length === 1 && this.#fetch(games[0], signal);
  }

  #pick(game) {
    attempt($("study-dialog"), async (signal) => {
      await checkUnchanged(this.#chosen);
      return this.#fetch(game, signal);
    });
  }

  async #fetch(game, signal) {
    const { file, games } = this.#chosen;
    const title = `Game ${game.number} of ${games.length} in ${file.name}`;
    const seat = Math.max(0, game.agents?.indexOf($("player").value) ?? 0);
    const show = await this.load(game.record, { title, seat }, signal);
    return () => {
      show();
      this.#open = game;
    };
  }

  #sort(by) {
    this.#order = { by, sign: by === this.#order.by ? -this.#order.sign : 1 };
    this.#shown = PAGE;
    this.#draw();
    $("game-rows").closest(".scroll").scrollTop = 0;
  }

  #draw() {
    const { by, sign } = this.#order;
    const player = $("player").value;
    const rows = this.#chosen.games.map((game) => ({
      game,
      number: game.number,
      margin: marginOf(game, player),
    }));
    rows.sort((a, b) => isNaN(a[by]) - isNaN(b[by]) || sign * (a[by] - b[by]));
    const listed = rows.filter(({ game }, at) => at < this.#shown || game === this.#open);
    fill(
      $("game-rows"),
      listed.map((row) => this.#row(row)),
    );
    for (const column of ["number", "margin"]) {
      const direction = sign > 0 ? "ascending" : "descending";
      $(`by-${column}`).closest("th").ariaSort = column === by ? direction : null;
    }
    $("more-games").hidden = rows.length <= this.#shown;
  }

  #row({ game, number, margin }) {
    const { agents, scores, ending } = game;
    const { players } = this.#chosen;
    const side = (score, side) => {
      const names = agents.filter((_, seat) => seat % scores.length === side);
      const seats = names.map((name) => players.indexOf(name));
      return h("li", {}, h("b.score", {}, score), sideTag(players, { seats }));
    };
    const isOpen = game === this.#open;
    const cells = [
      [
        h("button", { "aria-label": `Open game ${number}` }, number),
        isOpen && h("b.tag", {}, "open"),
      ],
      [
        agents ? h("ul", {}, scores.map(side)) : "This line is damaged, or no game.",
        ending && h("small", {}, ending),
      ],
      isNaN(margin) ? "" : `${margin > 0 ? "+" : ""}${Number(margin.toFixed(1))}`,
    ];
    return h(
      "tr",
      { onclick: () => this.#pick(game), "aria-current": isOpen && "true" },
      cells.map((cell) => h("td", {}, cell)),
    );
  }
}
