// Stepping through a record with every hand shown, and the review's verdict on each move.

import { SLOW, ask, patiently } from "./api.js";
import { moveChips } from "./cards.js";
import { $, download, fill, h } from "./dom.js";
import { glide } from "./motion.js";
import { outcome } from "./scores.js";
import { draw, marking, narrate, tell } from "./table.js";

const SIGNS = { forced: "", best: "✓", close: "≈" };

export class Study {
  #review = null;
  #waiting = "Reviewing the game…"; // shown in place of a verdict until there is a review
  #left = false;
  #at = 0;

  /** `game` is the server's account of `record`. `onStep` hears of each new position. */
  constructor(record, game, at, onStep) {
    this.game = game;
    this.onStep = onStep;
    $("study").hidden = false;
    $("position").max = game.steps.length - 1;
    $("position").oninput = () => this.#go($("position").valueAsNumber);
    $("previous").onclick = () => this.#go(this.#at - 1);
    $("next").onclick = () => this.#go(this.#at + 1);
    $("next-loss").onclick = () => this.#go(this.#nextLoss());
    $("save").onclick = () => download(record);
    this.#go(at);
    $("next").focus({ preventScroll: true });
    this.#askReview(record);
  }

  leave() {
    this.#left = true;
    $("study").hidden = true;
  }

  onKey(event) {
    const last = this.game.steps.length - 1;
    const to = { ArrowLeft: this.#at - 1, ArrowRight: this.#at + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.#go(to);
  }

  async #askReview(record) {
    const wait = (text) => {
      this.#waiting = text;
      if (!this.#left) this.#drawReview();
    };
    try {
      const slow = () => wait(`Reviewing the game. ${SLOW}`);
      this.#review = await patiently(ask("review", { record }), slow);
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
    const { scene, move } = steps[this.#at];
    glide(() => draw({ ...this.game, scene }, marking(move)));
    if (move) tell(narrate(names[scene.turn], move));
    else if (scene.winners.length) tell(h("b", {}, outcome({ names, scene })));
    else if (scene.sheet) tell(`Round ${scene.round} is over.`);
    else tell(fault ? `${names[fault.seat]} failed here: ${fault.error}` : "The record ends here.");
    this.#drawReview();
    this.onStep(this.#at);
  }

  #drawReview() {
    const { names, steps } = this.game;
    const step = steps[this.#at];
    const title = h("h2", {}, `Step ${this.#at + 1} of ${steps.length}`);
    fill($("verdict"), title, this.#review ? this.#inWords(step) : h("p", {}, this.#waiting));
    const total = (loss, seat) => h("li", {}, h("span.name", {}, names[seat]), h("b", {}, loss));
    const { unit, losses } = this.#review ?? {};
    fill(
      $("losses"),
      losses && [h("h2", {}, `Lost in all (${unit})`), h("ul", {}, losses.map(total))],
    );
    $("next-loss").disabled = this.#nextLoss() < 0;
    this.#drawLog(step.scene.round);
  }

  #inWords(step) {
    const verdict = this.#verdict(step);
    if (!verdict) return h("p.grade.forced", {}, "No move to judge here.");
    const amount = `${verdict.loss} ± ${verdict.error} ${this.#review.unit}`;
    const text = {
      forced: "The only move.",
      best: "✓ The best move.",
      close: "≈ Too close to the best to tell.",
      loss: `✗ Loses ${amount}.`,
    }[verdict.grade];
    const better = ["close", "loss"].includes(verdict.grade);
    return [
      h(`p.grade.${verdict.grade}`, {}, text),
      better && h("p", {}, "Best: ", moveChips(verdict.best)),
    ];
  }

  #drawLog(round) {
    const { names, steps } = this.game;
    const focused = $("log").contains(document.activeElement);
    const entry = (step, at) => {
      if (!step.move || step.scene.round !== round) return null;
      const verdict = this.#verdict(step);
      const sign =
        verdict && h(`span.grade.${verdict.grade}`, {}, SIGNS[verdict.grade] ?? `−${verdict.loss}`);
      const name = h("span.name", {}, names[step.scene.turn]);
      const attributes = { onclick: () => this.#go(at), "aria-current": at === this.#at && "step" };
      return h("li", {}, h("button.row", attributes, name, moveChips(step.move), sign));
    };
    fill($("log"), steps.map(entry));
    const current = $("log").querySelector("[aria-current]");
    if (current) $("log").scrollTop = current.offsetTop - $("log").clientHeight / 2;
    if (focused) current?.focus({ preventScroll: true });
  }
}
