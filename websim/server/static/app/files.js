// Files and folders that are chosen or dropped, and their way to the server.
// Each is `{ file, path }`, with its path within the folder that it came in.

import { ApiError, get, post, put, remove } from "./api.js";
import { h } from "./dom.js";
import { conclude, notice, saved } from "./notices.js";
import { problemOf } from "./states.js";

const PIECE = 8 * 2 ** 20;

export const secret = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function chooseFiles(onfiles, properties = {}) {
  const onchange = ({ target }) =>
    onfiles(
      [...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })),
    );
  h("input", { type: "file", onchange, ...properties }).click();
}

/** `ondrop` gets the files, and the element that they fell on. */
export function acceptDrops(ondrop) {
  let isOwn = false; // a thumbnail that is dragged counts as a file too
  const bringsFiles = (event) => !isOwn && event.dataTransfer.types.includes("Files");
  const { classList } = document.body;
  addEventListener("dragstart", () => (isOwn = true));
  addEventListener("dragend", () => (isOwn = false));
  addEventListener("dragleave", (event) => event.relatedTarget || classList.remove("dropping"));
  addEventListener("dragover", (event) => {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    classList.add("dropping");
  });
  addEventListener("drop", async (event) => {
    if (!bringsFiles(event)) return;
    event.preventDefault();
    classList.remove("dropping");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? within(entry) : { file, path: file.name };
    });
    ondrop((await Promise.all(found)).flat(), event.target);
  });
}

async function within(entry) {
  const answer = (ask) => new Promise(ask);
  if (entry.isFile)
    return [{ file: await answer(entry.file.bind(entry)), path: entry.fullPath.slice(1) }];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await answer(reader.readEntries.bind(reader))).length;)
    found.push(...(await Promise.all(batch.map(within))).flat());
  return found;
}

/** Puts the files into a folder on the server, and returns its name. */
export async function sendFolder(files, about, signal, onprogress = () => {}) {
  const total = files.reduce((sum, { file }) => sum + file.size, 0);
  if (!files.length) throw new ApiError(422, "the folder is empty; choose one that holds pages");
  if (total > about.max_folder_bytes) throw tooLarge(about.max_folder_bytes);
  const name = secret();
  let done = 0;
  try {
    for (const { file, path } of files) {
      for (let offset = 0; !offset || offset < file.size; offset += PIECE) {
        const body = await bytesOf(file.slice(offset, offset + PIECE), path);
        const modified = Math.max(file.lastModified / 1000, 0);
        await put(`/folders/${name}`, { path, offset, modified }, { body, signal });
        onprogress((done += body.byteLength), total);
      }
    }
  } catch (error) {
    remove(`/folders/${name}`).catch(() => {});
    throw error;
  }
  return name;
}

/** One page or screenshot, or one saved page with its resources, rendered for use as a query. */
export async function upload(files, about, signal) {
  if (files.length !== 1)
    return post(`/uploads/folders/${await sendFolder(files, about, signal)}`, {}, { signal });
  const [{ file, path }] = files;
  if (file.size > about.max_upload_bytes) throw tooLarge(about.max_upload_bytes);
  return post("/uploads/file", { name: file.name }, { body: await bytesOf(file, path), signal });
}

/** Saves what a route gives, with all marks and decisions so far, and returns that file. */
export async function download(path, parameters, name) {
  await saved();
  const answer = await get(path, parameters);
  const file = answer instanceof File ? answer : new File([JSON.stringify(answer)], name);
  const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return file;
}

const sayFailure = notice();

/** A failure leaves the view as it is. */
export function downloadLink(label, path, name, kind = "") {
  const onclick = (event) => {
    event.preventDefault();
    sayFailure();
    download(path, {}, name).catch((error) => conclude(sayFailure, problemOf(error)));
  };
  return h("a", { class: kind, href: `/api${path}`, onclick }, label);
}

export const nameOf = (files) =>
  files.length === 1 ? files[0].file.name : `${files.length} files`;

const bytesOf = (blob, path) =>
  blob.arrayBuffer().catch(() => {
    throw new ApiError(422, `${path} was moved or changed, or may not be read; choose it again`);
  });

const tooLarge = (limit) =>
  new ApiError(413, `that is over ${limit / 2 ** 20} MiB; use the \`websim\` command for more`);
