// Stepping through a record with every hand shown, and the review's verdict on each move.

import { SLOW, ask, patiently } from "./api.js";
import { $, download, fill, h, keepFocus } from "./dom.js";
import { openingEntry } from "./log.js";
import { glide } from "./motion.js";
import { nameTag } from "./names.js";
import { outcome } from "./scores.js";
import { draw, marking, narrate, noting, tell } from "./table.js";
import { betterMove, drawLosses, inWords, sign, stepChips } from "./verdicts.js";

export class Study {
  #review = null;
  #waiting = "Reviewing the game…"; // shown in place of a verdict until there is a review
  #leaving = new AbortController();
  #at = 0;
  #seat; // whose worst moves are listed

  /** `game` is the server's account of `record`. `onStep` hears of each new position. */
  constructor(record, game, { title, seat = 0, at, onStep }) {
    this.game = game;
    this.onStep = onStep;
    this.#seat = seat;
    fill($("game-title"), title);
    $("game-title").hidden = $("open-games").hidden = !title;
    $("position").max = game.steps.length - 1;
    $("position").oninput = () => this.#go($("position").valueAsNumber);
    $("previous").onclick = () => this.#go(this.#at - 1);
    $("next").onclick = () => this.#go(this.#at + 1);
    $("next-loss").onclick = () => this.#nextLoss() < 0 || this.#go(this.#nextLoss());
    $("save").onclick = () => download(record);
    $("list-round").onclick = () => this.#list("round");
    $("list-worst").onclick = () => this.#list("worst");
    this.#go(at);
    $("next").focus({ preventScroll: true });
    this.#askReview(record);
  }

  leave() {
    this.#leaving.abort();
  }

  focus() {
    keepFocus($("next"));
  }

  onKey(event) {
    const last = this.game.steps.length - 1;
    const to = { ArrowLeft: this.#at - 1, ArrowRight: this.#at + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.#go(to);
  }

  async #askReview(record) {
    const { signal } = this.#leaving;
    const wait = (text) => {
      this.#waiting = text;
      if (!signal.aborted) this.#go(this.#at);
    };
    try {
      const slow = () => wait(`Still reviewing. ${SLOW}`);
      this.#review = await patiently(ask("review", { record }, signal), slow);
      wait("");
    } catch (error) {
      wait(`No review: ${error.message}.`);
    }
  }

  #verdict({ number }) {
    return this.#review?.moves[number];
  }

  #nextLoss() {
    const loses = (step, at) => at > this.#at && this.#verdict(step)?.grade === "loss";
    return this.game.steps.findIndex(loses);
  }

  #go(at) {
    const { names, steps, fault } = this.game;
    $("position").value = this.#at = Math.max(0, Math.min(at, steps.length - 1));
    const step = steps[this.#at];
    const { scene, move } = step;
    const verdict = this.#verdict(step);
    const look = noting(marking(move), betterMove(verdict), "best");
    glide(() => draw({ ...this.game, scene }, look));
    if (move) tell(narrate(names, scene.turn, { ...move, escoba: step.escoba }));
    else if (scene.winners.length) tell(h("b", {}, outcome({ names, scene })));
    else if (scene.sheet) tell(scene.sheet.note || `Round ${scene.round} is over.`);
    else tell(fault ? `${names[fault.seat]} failed here: ${fault.error}` : "The record ends here.");
    fill($("step-number"), `Step ${this.#at + 1} of ${steps.length}`);
    fill($("verdict"), this.#review ? inWords(verdict, this.#review.unit) : this.#waiting);
    $("next-loss").ariaDisabled = this.#nextLoss() < 0;
    this.#drawList();
    this.onStep(this.#at);
  }

  #list(which) {
    $("list-round").ariaPressed = which === "round";
    $("list-worst").ariaPressed = which === "worst";
    this.#drawList();
  }

  #drawList() {
    const [log, worst] = [$("log"), $("list-worst").ariaPressed === "true"];
    const focused = log.contains(document.activeElement);
    fill($("losses"));
    fill(log, worst ? this.#worstMoves() : this.#round());
    const current = log.querySelector("[aria-current]");
    log.scrollTop = current ? current.offsetTop - log.clientHeight / 2 : 0;
    if (focused) (current ?? log).focus({ preventScroll: true });
  }

  #round() {
    const { names, steps } = this.game;
    const { scene } = steps[this.#at];
    const entry = (step, at) =>
      step.move &&
      step.scene.round === scene.round &&
      this.#entry(at, nameTag(names, step.scene.turn));
    return [openingEntry({ names, scene }), steps.map(entry)];
  }

  #worstMoves() {
    const { names, steps } = this.game;
    if (!this.#review) return h("li.plain.aside", {}, this.#waiting);
    drawLosses(names, this.#review, this.#seat, (seat) => {
      this.#seat = seat;
      this.#drawList();
      $("losses").querySelector("[aria-pressed=true]").focus();
    });
    const entries = this.#review.worst[this.#seat].map((number) => {
      const at = steps.findIndex((step) => step.number === number);
      return this.#entry(at, h("small.when", {}, `step ${at + 1}`));
    });
    return entries.length ? entries : h("li.plain.aside", {}, "No move of this player lost.");
  }

  #entry(at, label) {
    const step = this.game.steps[at];
    const verdict = this.#verdict(step);
    const onclick = () => {
      this.#go(at);
      scrollTo(0, 0); // on a phone, the list is below the table
    };
    const attributes = { onclick, "aria-current": at === this.#at && "step" };
    const parts = [label, stepChips(step), verdict && sign(verdict)];
    return h("li", {}, h("button.row", attributes, parts));
  }
}
