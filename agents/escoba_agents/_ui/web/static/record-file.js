// Reading a file of games far enough to list them. The server checks the one that is opened.

import { ask } from "./api.js";

const MAX_FILE_MB = 100;
const SAMPLE = 40_000; // characters: enough to tell what a file is, and within a request's limit

/** Return a file's text, from UTF-8 or marked UTF-16, or null if the browser won't read it. */
async function readText(file) {
  const buffer = await file.arrayBuffer().catch(() => null);
  if (!buffer) return null;
  const bytes = new Uint8Array(buffer);
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  return new TextDecoder(encoding).decode(bytes);
}

/** Return a game's `agents`, `scores` and `ending`, or nothing if the text is no game. */
function summarise(text) {
  if (!text.includes('"escoba-record"')) return {};
  try {
    const { agents, result, fault } = JSON.parse(text);
    const ending = fault ? "forfeited" : result.winners.length ? "" : "unfinished";
    return { agents: agents.map(String), scores: result.scores.map(Number), ending };
  } catch {
    return {};
  }
}

/** Return `{ file, text, games, players }`, where each game has its `number` and `record`. */
export async function readGames(file, signal) {
  if (file.size > MAX_FILE_MB * 1e6) throw new Error(`the page opens at most ${MAX_FILE_MB} MB`);
  const text = await readText(file);
  if (text === null) throw new Error("this file can't be read, or is being written: try again");
  if (!text.trim()) throw new Error("this file is empty");
  const lines = text.split(/[\r\n]+/).filter((line) => line.trim());
  // An editor may have spread one game over many lines.
  for (const records of [lines, [text]]) {
    const games = records.map((record, i) => ({
      number: i + 1,
      record,
      ...summarise(record.trim()),
    }));
    const players = [...new Set(games.flatMap((game) => game.agents ?? []))];
    if (players.length) return { file, text, games, players };
  }
  await ask("study", { record: text.slice(0, SAMPLE) }, signal); // which says what the file is
  throw new Error("this file holds no game");
}

export async function checkUnchanged({ file, text }) {
  if ((await readText(file)) !== text) {
    throw new Error("the file has been changed or moved since it was chosen: choose it again");
  }
}

/** A player's score less the mean of the other sides', or NaN if they aren't in the game. */
export function marginOf({ agents, scores }, player) {
  if (!agents?.includes(player)) return NaN;
  const own = scores[agents.indexOf(player) % scores.length];
  const others = scores.reduce((sum, score) => sum + score, -own);
  return own - others / (scores.length - 1);
}
