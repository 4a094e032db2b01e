// Starting the page, and switching between play and study.

import { ask } from "./api.js";
import { $, fill, warn } from "./dom.js";
import { attempt, prepareNewGame, prepareOpenRecord } from "./forms.js";
import { Play } from "./play.js";
import { Study } from "./study.js";
import { tell } from "./table.js";

let mode = null; // the Play or Study on the table

// The tab's own history entry survives a reload: { game, record, at }.
const remembered = () => history.state ?? {};
const remember = (fields) => history.replaceState({ ...remembered(), ...fields }, "");

function switchTo(name, begin) {
  mode?.leave();
  warn();
  scrollTo(0, 0);
  document.body.dataset.mode = name;
  mode = begin();
}

function play(state) {
  remember({ game: state.id, record: null });
  localStorage.setItem("game", state.id);
  const links = { study: (record) => study(record).catch(complain), newGame };
  switchTo("play", () => new Play(state, links));
}

async function study(record, close = () => {}, at = 0) {
  const game = await ask("study", { record });
  close();
  remember({ record });
  $("resume").hidden = !remembered().game;
  const onStep = (at) => sessionStorage.setItem("step", at);
  switchTo("study", () => new Study(record, game, at, onStep));
}

const complain = (error) => warn(error.message);
const newGame = () => $("new-dialog").showModal();

/** Go on with this tab's game, or else the browser's latest, if the server still has it. */
async function resume() {
  const id = remembered().game ?? localStorage.getItem("game");
  const state = id && (await ask(`games/${id}`).catch(forgetIfGone));
  if (state) play(state);
  else newGame();
}

function forgetIfGone(error) {
  if (error.status !== 404) throw error;
  if (remembered().game) complain(error);
  remember({ game: null });
  localStorage.removeItem("game");
}

function offerStudy() {
  const state = mode instanceof Play && mode.state;
  const button = $("study-current");
  button.hidden = !state;
  fill(button, state?.record ? "Study the game just played" : "End this game and study it");
  button.onclick = () =>
    attempt($("study-form"), async (close) => {
      const { record } = await ask(`games/${state.id}/end`, {});
      await study(record, close);
    });
  $("study-dialog").showModal();
}

async function start() {
  $("open-new").onclick = newGame;
  $("open-study").onclick = offerStudy;
  $("open-rules").onclick = () => $("rules-dialog").showModal();
  $("resume").onclick = () => resume().catch(complain);
  $("pace").value = localStorage.getItem("pace") ?? 1;
  $("pace").onchange = () => localStorage.setItem("pace", $("pace").value);
  for (const button of document.querySelectorAll("[data-close]")) {
    button.onclick = () => button.closest("dialog").close();
  }
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault(); // or it plays a whole hand
    const elsewhere = event.target.closest("dialog[open], select");
    if (!elsewhere && !(event.altKey || event.ctrlKey || event.metaKey)) mode?.onKey(event);
  });
  tell("Start a new game, or study a record.");
  prepareOpenRecord(study);
  prepareNewGame(await ask("setup"), async (request, close) => {
    const state = await ask("games", request);
    close();
    document.activeElement.blur(); // lets the hand take the focus
    play(state);
  });
  const { record } = remembered();
  await (record ? study(record, undefined, Number(sessionStorage.getItem("step"))) : resume());
}

start().catch(complain);
