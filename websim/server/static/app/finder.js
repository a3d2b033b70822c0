// The ways to start a search: words, a URL or id, a file, or a page at random.

import { ApiError, get, post } from "./api.js";
import { h, icon, iconButton } from "./dom.js";
import { navigate, present } from "./router.js";
import { emptyIndex } from "./states.js";

const NAMES_A_PAGE = /^([a-z]+:\/\/\S+|[0-9a-f]{20}|[\w-]+(\.[\w-]+)*\.[a-z]{2,}\/\S*|www\.\S+)$/i;
const FILES = ".html,.htm,.xhtml,.mhtml,.mht,.har,.warc,.gz,.wacz";

export const namesAPage = (text) => NAMES_A_PAGE.test(text);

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
    if (text) navigate("/search", namesAPage(text) ? { page: text } : { text });
    input.blur();
  };
  const extras = large
    ? h("button", { class: "button primary" }, "Search")
    : [
        iconButton("upload", "Upload a page", () => chooseFile(searchByFile), "quiet"),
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

export function chooseFile(onfile) {
  h("input", {
    type: "file",
    accept: FILES,
    onchange: (event) => onfile(event.target.files[0]),
  }).click();
}

export async function upload(file, about, signal) {
  if (file.size > about.max_upload_bytes) {
    const limit = about.max_upload_bytes / 2 ** 20;
    throw new ApiError(
      413,
      `the file is over ${limit} MiB; use \`websim similar FILE\` for larger ones`,
    );
  }
  return post("/uploads/file", { name: file.name }, { body: file, signal });
}

export const searchByFile = (file) =>
  present(async ({ about, signal }) => {
    navigate("/search", { page: (await upload(file, about, signal)).id });
  }, `Rendering ${file.name}…`);

export const searchAtRandom = () =>
  present(async ({ about, show, signal }) => {
    const [page] = await get("/pages", { count: 1 }, signal);
    if (page) navigate("/search", { page: page.id });
    else show("", emptyIndex(about));
  });

/** A file that is dropped anywhere becomes the query. */
export function acceptDrops() {
  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  let isOwn = false; // a thumbnail that is dragged counts as a file too
  addEventListener("dragstart", () => (isOwn = true));
  addEventListener("dragend", () => (isOwn = false));
  addEventListener("dragover", (event) => {
    if (isOwn || !hasFile(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener(
    "dragleave",
    (event) => event.relatedTarget || document.body.classList.remove("dropping"),
  );
  addEventListener("drop", (event) => {
    if (isOwn || !hasFile(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    searchByFile(event.dataTransfer.files[0]);
  });
}
