// The perception game. The server holds the state; this view shows the player's turn.

import { get, pause, post } from "../app/api.js";
import { button, fill, h, icon, onKeys, prose } from "../app/dom.js";
import { downloadLink, secret } from "../app/files.js";
import { counted } from "../app/names.js";
import { bar, searchFor, thumbnail } from "../app/pages.js";
import { loading } from "../app/states.js";

const POLL = { lobby: 500, waiting: 500, other: 2500 };

const SEEN_AFTER = 350; // milliseconds; a key that comes sooner was meant for what was there before

// One player for each tab. It is stored only while the page is away, so a duplicated tab lacks it.
const player = JSON.parse(sessionStorage.websimSeat ?? "null") ?? { name: secret(), points: 0 };
delete sessionStorage.websimSeat;
addEventListener("pageshow", () => delete sessionStorage.websimSeat);
addEventListener("pagehide", () => (sessionStorage.websimSeat = JSON.stringify(player)));

export async function gameView({ about, show, fail, signal }) {
  const path = `/game/players/${player.name}`;
  const board = h("div", { class: "board", tabindex: -1 });
  const standing = h("div", { class: "standing", role: "status" });
  const [findings, notice] = [h("div"), h("div", { role: "status" })];
  let turn;
  let drawn;
  let asked = 0; // an answer that a later request has overtaken is stale
  let isMoving = false;

  const move = async (action, parameters, json) => {
    if (isMoving) return;
    isMoving = true;
    asked++;
    await post(`${path}/${action}`, parameters, { json, signal }).then(draw).catch(fail);
    isMoving = false;
    board.focus({ preventScroll: true });
  };
  const actions = {
    ready: () => move("ready"),
    alone: () => move("ready", { alone: true }),
    choose: (option) => move("choice", {}, { option }),
  };
  const draw = (next) => {
    turn = next;
    if (turn.points < player.points) {
      const lost = `The server was restarted, or you were away for long, so your ${player.points} points start again from 0.`;
      fill(notice, h("p", { class: "notice" }, lost));
    }
    player.points = turn.points;
    const company = turn.others
      ? `${counted(turn.others, "other player")} here`
      : "Nobody else is here";
    if (standing.textContent !== `${company}${turn.points} points`)
      fill(standing, h("span", {}, company), h("b", {}, `${turn.points} points`));
    const shown = JSON.stringify([turn.stage, turn.page, turn.reveals]);
    if (shown === drawn) return;
    drawn = shown;
    board.dataset.stage = turn.stage;
    fill(board, STAGES[turn.stage](turn, actions));
    for (const option of board.querySelectorAll(".option"))
      setTimeout(() => (option.disabled = false), SEEN_AFTER);
    fill(findings);
    if (turn.stage !== "idle" && turn.stage !== "result") return;
    get("/game/report", {}, signal).then(
      (report) => shown === drawn && fill(findings, findingsOf(report, about)),
      fail,
    );
  };

  const actionOf = (key, { target, repeat }) => {
    const option = board.querySelectorAll(".option")[key - 1];
    if (option) return () => option.click();
    return (
      key === "Enter" && !repeat && target === board && turn.stage === "result" && actions.ready
    );
  };
  const look = async () => {
    if (isMoving) return;
    const own = ++asked;
    const next = await get(path, {}, signal);
    if (own === asked) draw(next);
  };
  const poll = async () => {
    for (let waited = 0; ; waited += POLL.lobby) {
      await pause(POLL.lobby, signal);
      if (!(waited % (POLL[turn.stage] ?? POLL.other))) await look();
    }
  };
  draw(await get(path, {}, signal));
  onKeys(actionOf, signal);
  // A browser slows the timers of a hidden tab down to one a minute.
  document.addEventListener("visibilitychange", () => document.hidden || look().catch(fail), {
    signal,
  });
  show(
    "The perception game",
    h(
      "div",
      { class: "game" },
      h("div", { class: "heading" }, h("h1", {}, "The perception game"), standing),
      notice,
      board,
      findings,
    ),
  );
  poll().catch(fail);
}

const STAGES = {
  idle: (_, { ready }) => {
    const rule = (title, text) => h("li", { class: "panel" }, h("h3", {}, title), h("p", {}, text));
    return h(
      "div",
      { class: "intro" },
      h("h2", {}, "Do you see pages as others do?"),
      h("p", {}, "Where two strangers agree that pages look alike, websim has something to learn."),
      h(
        "ol",
        { class: "rules" },
        rule("Pick", "You see a page, and pick the one of five others that looks most like it."),
        rule(
          "Guess",
          "Your partner sees only your pick, and looks for its match among the other five. You do the same with theirs.",
        ),
        rule(
          "Agree",
          "If the guess leads back to the first page, you both score. With nobody waiting, a recorded round stands in, and you score alone.",
        ),
      ),
      button("Play", ready, "primary large"),
    );
  },
  lobby: (_, { alone }) => loading("Looking for a partner…", button("Play without waiting", alone)),
  waiting: (_, { alone }) =>
    loading("Your partner is choosing…", button("Go on without them", alone)),
  pick: (turn, actions) =>
    choice(
      turn,
      actions,
      "Pick",
      "Which page looks most like this one?",
      "Judge by look alone: layout, colours and type, not the topic.",
    ),
  guess: (turn, actions) =>
    choice(
      turn,
      actions,
      "Guess",
      "Your partner picked this page. Which one were they shown?",
      "Choose the page that looks most like it.",
    ),
  result: ({ reveals }, { ready }) => [
    h("div", { class: "reveals" }, reveals.map(reveal)),
    h("div", { class: "row centred" }, button("Next round", ready, "primary large")),
  ],
};

function choice({ page, options, partner }, { choose }, step, question, hint) {
  const option = (id, place) =>
    h(
      "button",
      {
        class: "option",
        type: "button",
        disabled: true,
        "data-id": id,
        "aria-label": `Page ${place + 1}`,
        onclick: () => choose(id),
      },
      thumbnail(id),
      h("kbd", {}, `${place + 1}`),
    );
  return h(
    "div",
    { class: "choice" },
    h("p", { class: "label" }, `${step} · ${partner} partner`),
    h("h2", {}, question),
    h("p", { class: "note" }, hint),
    h(
      "div",
      { class: "options" },
      h(
        "figure",
        { class: "shown", "data-id": page },
        thumbnail(page),
        h("figcaption", {}, "This page"),
      ),
      options.map(option),
    ),
  );
}

function reveal({ role, page, pick, guess, agreed, predicted, both_scored }) {
  const [picker, guesser] = role === "first" ? ["You", "They"] : ["They", "You"];
  const step = (id, label) =>
    h(
      "figure",
      {},
      h(
        "a",
        { href: searchFor({ id }), "aria-label": `${label}: find pages like it` },
        thumbnail(id),
      ),
      h("figcaption", {}, label),
    );
  const open = h(
    "figure",
    {},
    h("span", { class: "thumbnail vacant" }, "?"),
    h("figcaption", {}, "The next player guesses"),
  );
  const verdict = agreed
    ? "You agree"
    : guess
      ? "No agreement"
      : "Your pick waits for another player";
  return h(
    "section",
    { class: agreed ? "panel reveal agreed" : "panel reveal" },
    h(
      "div",
      { class: "heading" },
      h("h2", {}, verdict),
      agreed && h("b", { class: "gain" }, both_scored ? "You both score" : "You score"),
    ),
    h(
      "div",
      { class: "steps" },
      step(page, `${picker} saw`),
      icon("next"),
      step(pick, `${picker} picked`),
      icon("next"),
      guess ? step(guess, `${guesser} guessed`) : open,
    ),
    h(
      "p",
      { class: "note" },
      predicted === pick
        ? "websim predicted this pick."
        : [
            "websim predicted ",
            h("a", { href: `/compare?a=${page}&b=${predicted}` }, "another page"),
            ".",
          ],
      !guess && " To play both sides, open the game in a second tab.",
    ),
  );
}

function findingsOf(report, about) {
  const unsaved =
    !about.allow_game &&
    h(
      "p",
      { class: "notice" },
      prose(
        "This is practice: rounds last until the server stops. Start it with `--allow-game` to store them in the index.",
      ),
    );
  if (!report.picks) return unsaved;
  const share = (label, value) =>
    value !== null && bar("look", label, value, `${Math.round(100 * value)}%`);
  return [
    unsaved,
    h(
      "section",
      { class: "panel findings" },
      h("h2", {}, "What the game has found"),
      h(
        "p",
        { class: "note" },
        `${counted(report.agreements, "agreement")} in ${counted(report.rounds, "round")}, from ${counted(report.players, "player")}.`,
      ),
      share("Players agree", report.agreement_rate),
      share("websim predicts the pick", report.predicted_picks),
      share("…where players agree", report.predicted_agreements),
      bar("", "Chance", report.chance, `${100 * report.chance}%`),
      h(
        "p",
        { class: "note" },
        prose("`websim tune` learns the weights of the look from the agreements. "),
        downloadLink("Download them", "/game/export", "agreements.json"),
        ".",
      ),
    ),
  ];
}
