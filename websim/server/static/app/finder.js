// The ways to start a search: words, a URL or id, a file, or a page at random.

import { get } from "./api.js";
import { h, icon, iconButton } from "./dom.js";
import { chooseFiles, nameOf, upload } from "./files.js";
import { navigate, present } from "./router.js";
import { emptyIndex } from "./states.js";

const IS_ADDRESS =
  /^([a-z][a-z0-9]*:\/\/.+|upload:.+|[0-9a-f]{20}|([\w-]+\.)+[a-z]{2,}(:\d+)?(\/\S*)?)$/i;
// What else can stand under a page's title. If no page has that name, it is searched for as words.
const MAY_BE_NAME =
  /^\/.+\/|^\S+(\/\S*|\.\p{L}\S+)$|\.(x?html?|mht(ml)?|har|png|jpe?g|webp|gz)(#.*)?$/iu;

export const isAddress = (text) => IS_ADDRESS.test(text);

export function finder(large = false) {
  const input = h("input", {
    type: "search",
    required: true,
    "aria-label": "Words, or the URL of a page",
    placeholder: large ? "Words, or the URL of a page" : "Words or a URL",
    spellcheck: "false",
    autocapitalize: "off",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text)
      navigate("/search", isAddress(text) || MAY_BE_NAME.test(text) ? { page: text } : { text });
    input.blur();
  };
  const extras = large
    ? h("button", { class: "button primary" }, "Search")
    : [
        iconButton(
          "upload",
          "Upload a page or a screenshot",
          () => chooseFiles(searchByFiles),
          "quiet",
        ),
        iconButton("dice", "A page at random", searchAtRandom, "quiet"),
      ];
  return h(
    "form",
    { class: large ? "finder large" : "finder", role: "search", onsubmit },
    icon("search"),
    input,
    extras,
  );
}

export const searchByFiles = (files) =>
  present(
    async ({ about, signal }) => {
      navigate("/search", { page: (await upload(files, about, signal)).id });
    },
    `Rendering ${nameOf(files)}…`,
  );

export const searchAtRandom = () =>
  present(async ({ about, show, signal }) => {
    const [page] = await get("/pages", { count: 1 }, signal);
    if (page) navigate("/search", { page: page.id });
    else show("", emptyIndex(about));
  });
