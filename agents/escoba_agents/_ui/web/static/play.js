// A game in progress: the person's choices, the opponents' turns, and hints.

import { SLOW, ask, patiently } from "./api.js";
import { chip, moveChips } from "./cards.js";
import { $, download, fill, h, plural, warn } from "./dom.js";
import { gather, glide, pause, shout } from "./motion.js";
import { outcome, sideName } from "./scores.js";
import { draw, handOf, marking, narrate, pileOf, tell } from "./table.js";

const PERSON = 0;
const CONFLICT = 409;

class Left extends Error {} // ends what was under way when the person left this game

export class Play {
  #choice = null; // { card, picks }, while a capture is being chosen
  #advised = null; // the hint's best move
  #hinting = null; // the state whose hint is awaited
  #busy = false;
  #left = false;

  /** `links` has the `study` and `newGame` actions. */
  constructor(state, links) {
    this.state = state;
    this.links = links;
    this.#run(() => this.#settle());
  }

  leave() {
    this.#left = true;
    $("hint").hidden = true;
  }

  onKey({ key }) {
    if (key === "Escape" && this.#choice) this.#choose(null);
    else if (key.toLowerCase() === "h") $("ask-hint")?.click();
    else if (key === "ArrowLeft" || key === "ArrowRight") {
      const cards = [...document.querySelectorAll("#table button, .hand button")];
      const at = cards.indexOf(document.activeElement);
      cards.at((at + (key === "ArrowLeft" ? -1 : 1)) % cards.length)?.focus();
    }
  }

  async #wait(promise) {
    const result = await promise;
    if (this.#left) throw new Left();
    return result;
  }

  #post(action, fields = {}) {
    return ask(`games/${this.state.id}/${action}`, { step: this.state.step, ...fields });
  }

  /** Do one thing at a time, and after a refusal show the game as the server has it. */
  async #run(task) {
    if (this.#busy) return;
    this.#busy = true;
    try {
      await task();
    } catch (error) {
      if (this.#left) return;
      this.#busy = false;
      warn(error.message);
      if (error.status === CONFLICT) return this.#run(() => this.#catchUp());
      const retry = () => this.#run(() => (warn(), this.#catchUp()));
      tell("The game is waiting.", h("button.primary", { onclick: retry }, "Try again"));
    }
    this.#busy = false;
  }

  async #catchUp() {
    this.state = await this.#wait(ask(`games/${this.state.id}`));
    await this.#settle();
  }

  /** Show the state, and let the opponents play until the person is needed. */
  async #settle() {
    if (!this.state.scene.plays.length && this.state.scene.opening) await this.#showOpening();
    for (;;) {
      const { scene, names, record } = this.state;
      this.#choice = this.#advised = null;
      $("hint").hidden = true;
      this.#drawLog();
      glide(() => this.#draw(), $("deck").firstChild ?? $("deck"));
      if (scene.sheet || record) return this.#offerNext();
      if (scene.turn === PERSON) return this.#prompt();
      const name = h("b.name", {}, names[scene.turn]);
      tell([name, " is thinking…"]);
      const slow = () => this.#left || tell([name, ` is still thinking. ${SLOW}`]);
      const answer = patiently(this.#post("advance"), slow);
      const [next] = await this.#wait(Promise.all([answer, pause(650)]));
      await this.#showPlay(next);
    }
  }

  #submit(move) {
    this.#run(async () => {
      warn();
      $("hint").hidden = true;
      scrollTo(0, 0); // on a phone, back from the hint to the table
      await this.#showPlay(await this.#wait(this.#post("move", { move: move.text })));
      await this.#settle();
    });
  }

  /** Lay the card on the table, point out what it takes, and carry that to the pile. */
  async #showPlay(next) {
    const { scene, names } = this.state;
    const play = next.scene.plays.at(-1);
    const hands = scene.hands.map((hand, seat) =>
      seat === play.seat ? hand.toSpliced(Math.max(0, hand.indexOf(play.card)), 1) : hand,
    );
    const shown = { ...scene, hands, table: [...scene.table, play.card] };
    glide(() => draw({ ...this.state, scene: shown }, marking(play)), handOf(play.seat));
    tell(narrate(names[play.seat], play));
    await this.#wait(pause((play.seat === PERSON ? 500 : 1100) + (play.take.length ? 700 : 0)));
    if (play.take.length) {
      await this.#wait(gather([play.card, ...play.take], pileOf(play.seat % scene.sides.length)));
    }
    if (play.escoba) await this.#wait(shout());
    if (next.scene.leftovers) {
      const taker = sideName(names, scene.sides[next.scene.leftovers.side]);
      await this.#showHaul(shown, next.scene.leftovers, `What is left goes to ${taker}.`);
    }
    this.state = next;
  }

  async #showOpening() {
    const { scene } = this.state;
    const empty = { cards: 0, coins: 0, seven_of_coins: false, escobas: [] };
    const dealt = { ...scene, sides: scene.sides.map((side) => ({ ...side, ...empty })) };
    const made = plural(scene.sides[scene.opening.side].escobas.length, "escoba");
    await this.#showHaul(dealt, scene.opening, `The dealer takes the opening cards: ${made}.`);
    await this.#wait(shout());
  }

  async #showHaul(scene, { side, cards }, text) {
    const look = marking({ take: cards });
    glide(() => draw({ ...this.state, scene: { ...scene, table: cards, turn: null } }, look));
    tell(text);
    await this.#wait(pause(1800));
    await this.#wait(gather(cards, pileOf(side)));
  }

  /** The legal moves that agree with what has been clicked so far. */
  #fitting({ card, picks }) {
    const fits = (move) => move.card === card && picks.every((pick) => move.take.includes(pick));
    return this.state.moves.filter(fits);
  }

  #choose(choice) {
    if (this.#busy) return;
    const fitting = choice && this.#fitting(choice);
    if (fitting?.length === 1) return this.#submit(fitting[0]);
    const begins = choice && choice.card !== this.#choice?.card;
    this.#choice = choice;
    this.#draw();
    this.#prompt();
    if (begins) $("table").querySelector("button").focus({ preventScroll: true });
  }

  #draw() {
    const { scene, moves } = this.state;
    const choice = this.#choice;
    const offered = new Set(choice ? this.#fitting(choice).flatMap((move) => move.take) : []);
    draw(this.state, (card) => {
      if (!moves.length) return {};
      const advised = this.#advised && [this.#advised.card, ...this.#advised.take].includes(card);
      const note = advised && "hint";
      const choose = (next) => () => this.#choose(next);
      if (card === choice?.card) return { note, mark: "played", onclick: choose(null) };
      if (scene.hands[PERSON].includes(card)) return { note, onclick: choose({ card, picks: [] }) };
      if (!choice) return { note };
      const others = choice.picks.filter((pick) => pick !== card);
      if (others.length < choice.picks.length) {
        return { note, mark: "taken", onclick: choose({ ...choice, picks: others }) };
      }
      if (!offered.has(card)) return { mark: "idle" };
      return { note, mark: "offered", onclick: choose({ ...choice, picks: [...others, card] }) };
    });
  }

  #prompt() {
    const hint = h("button", { id: "ask-hint", onclick: () => this.#askHint() }, "Hint");
    if (this.#choice) {
      const cancel = h("button", { onclick: () => this.#choose(null) }, "Cancel");
      tell(["Pick what ", chip(this.#choice.card), " takes."], cancel, hint);
    } else tell("Your turn: play a card.", hint);
    keepFocus(handOf(PERSON).firstChild);
  }

  #offerNext() {
    const { scene, record } = this.state;
    if (record) {
      tell(
        h("b", {}, scene.winners.length ? outcome(this.state) : "This game was ended early."),
        h(
          "button.primary",
          { id: "study-game", onclick: () => this.links.study(record) },
          "Study it",
        ),
        h("button", { onclick: () => download(record) }, "Save record"),
        h("button", { onclick: this.links.newGame }, "Play again"),
      );
    } else {
      const deal = async () => {
        this.state = await this.#wait(this.#post("advance"));
        await this.#settle();
      };
      const onclick = () => this.#run(deal);
      tell(`Round ${scene.round} is over.`, h("button.primary", { onclick }, "Next round"));
    }
    keepFocus($("actions").firstChild);
  }

  async #askHint() {
    const state = this.state;
    const current = () => !this.#left && !this.#busy && this.state === state;
    const show = (...parts) => current() && fill($("hint"), h("h2", {}, "Hint"), parts);
    if (!current() || this.#hinting === state) return;
    this.#hinting = state;
    $("hint").hidden = false;
    show(h("p", {}, "Thinking…"));
    try {
      const hint = await patiently(this.#post("hint"), () => show(h("p", {}, `Thinking. ${SLOW}`)));
      if (!show(this.#ranking(hint))) return;
      this.#advised = hint.moves[0].move;
      this.#draw();
    } catch (error) {
      show(h("p", {}, `No hint: ${error.message}.`));
    }
    this.#hinting = null;
    $("hint").scrollIntoView({ block: "nearest" });
  }

  #ranking({ unit, moves }) {
    const row = ({ move, value, error, escoba_risk }, rank) => {
      const play = h(
        "button.row",
        { onclick: () => this.#submit(move) },
        `${rank + 1}.`,
        moveChips(move),
      );
      const cells = [play, [h("b", {}, value), h("small", {}, `±${error}`)], escoba_risk];
      return h(
        "tr",
        {},
        cells.map((cell) => h("td", {}, cell)),
      );
    };
    const head = ["move", unit, "escoba risk"].map((title) => h("th", { scope: "col" }, title));
    const table = h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, moves.map(row)));
    return h("div.scroll", {}, table);
  }

  #drawLog() {
    const { scene, names } = this.state;
    const { opening, dealer, plays } = scene;
    const entry = (seat, ...what) => h("li", {}, h("span.name", {}, names[seat]), what);
    const dealt =
      opening &&
      h(
        "span.move",
        {},
        h("small", {}, "deals"),
        opening.cards.map(chip),
        h("b.tag", {}, "escoba"),
      );
    const entries = plays.map((play) => entry(play.seat, moveChips(play)));
    fill($("log"), entries.reverse(), dealt && entry(dealer, dealt));
  }
}

/** Redrawing takes the focus away; hand it on, so that the keyboard can carry on. */
function keepFocus(element) {
  if (document.activeElement === document.body) element.focus({ preventScroll: true });
}
