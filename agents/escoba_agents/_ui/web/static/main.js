// Starting the page, and switching between play and study.

import { ENDED, ask, findGame } from "./api.js";
import { attempt, prepareDialogs, show } from "./dialogs.js";
import { $, fill, h, keepFocus, warn } from "./dom.js";
import { GameList } from "./game-list.js";
import { offerNewGame } from "./new-game.js";
import { Play } from "./play.js";
import { Study } from "./study.js";
import { tell } from "./table.js";
import { hold, isHeld } from "./tabs.js";

let mode = null; // the Play or Study on the table
const gameList = new GameList(loadStudy);

// The tab's own history entry survives a reload: { game, record, source }.
const remembered = () => history.state ?? {};
const remember = (fields) => history.replaceState({ ...remembered(), ...fields }, "");
const complain = (error) => warn(error.message);
const newGame = () => askToDeal().catch(complain);

function switchTo(name, begin) {
  mode?.leave();
  gameList.forgetOpen();
  warn();
  scrollTo(0, 0);
  document.body.dataset.mode = name;
  mode = begin();
}

function play(state) {
  remember({ game: state.id, record: null });
  localStorage.setItem("game", state.id);
  hold(state.id, () => {
    forgetGame();
    if (mode instanceof Play) mode.moved(() => resume(state.id).catch(complain));
  });
  const links = { study: (record) => study(record).catch(complain), newGame };
  switchTo("play", () => new Play(state, links));
}

function forgetGame() {
  remember({ game: null });
  $("resume").hidden = true;
}

/** Go on with a game in this tab, or else say that it has ended. */
async function resume(id) {
  const state = await findGame(id);
  if (state) return play(state);
  forgetGame();
  await offerNewGame(play, { note: ENDED });
}

/** Open the form, with a warning if dealing would end this tab's game. */
async function askToDeal() {
  const { game } = remembered();
  const state = game && (await findGame(game));
  const discards = state && !state.record;
  const note = discards && `Dealing ends the game under way, in round ${state.scene.round}.`;
  const replace = (next) => {
    play(next);
    // The server then lets the old game's agents go. If it never hears, the game times out.
    if (discards) ask(`games/${game}/end`, {}, AbortSignal.timeout(5000)).catch(() => {});
  };
  await offerNewGame(replace, { note, discards });
}

/** A new tab goes on with the browser's latest game, unless another tab is playing it. */
async function welcome() {
  const id = localStorage.getItem("game");
  const state = id && (await findGame(id));
  if (state && !(await isHeld(id))) return play(state);
  const bring = () => {
    $("new-dialog").close();
    resume(id).catch(complain);
  };
  const button = h("button", { type: "button", onclick: bring }, "Move it here");
  const note = state && !state.record && ["Another tab has a game under way. ", button];
  await offerNewGame(play, { note });
}

/** Ask for a record's steps, and return the function that puts them on the table. */
async function loadStudy(record, source, signal) {
  const game = await ask("study", { record }, signal);
  return (at = 0) => {
    remember({ record, source });
    $("resume").hidden = !remembered().game;
    const onStep = (at) => sessionStorage.setItem("step", at);
    switchTo("study", () => new Study(record, game, { ...source, at, onStep }));
  };
}

const study = async (record, source, at) => (await loadStudy(record, source))(at);

function offerStudy() {
  const state = mode instanceof Play && !mode.lost && mode.state;
  const button = $("study-current");
  button.hidden = !state;
  fill(button, state?.record ? "Study the game just played" : "End this game and study it");
  button.onclick = () =>
    attempt($("study-dialog"), async (signal) => {
      const { record } = state.record ? state : await ask(`games/${state.id}/end`, {}, signal);
      return loadStudy(record, null, signal);
    });
  $("new-dialog").close();
  show($("study-dialog"));
  gameList.reveal();
}

async function start() {
  $("open-new").onclick = newGame;
  $("open-study").onclick = $("form-study").onclick = $("open-games").onclick = offerStudy;
  $("open-rules").onclick = $("form-rules").onclick = () => $("rules-dialog").showModal();
  $("resume").onclick = () => resume(remembered().game).catch(complain);
  $("pace").value = localStorage.getItem("pace") ?? 1;
  $("pace").onchange = () => localStorage.setItem("pace", $("pace").value);
  prepareDialogs(() => (mode ? mode.focus() : keepFocus($("open-new"))));
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault(); // or it plays a whole hand
    const elsewhere = document.querySelector("dialog[open], select:focus");
    if (!elsewhere && !(event.altKey || event.ctrlKey || event.metaKey)) mode?.onKey(event);
  });
  tell("Start a new game, or study a record.");
  const { game, record, source } = remembered();
  if (record) await study(record, source, Number(sessionStorage.getItem("step")));
  else await (game ? resume(game) : welcome());
}

start().catch(complain);
