// The crawl as a map of clusters, beside a list that reaches the same pages by keyboard.

import { get, post } from "../app/api.js";
import { fill, h, icon, iconButton, segmented } from "../app/dom.js";
import { growing } from "../app/lists.js";
import { counted } from "../app/names.js";
import { card, grid, searchFor, thumbnail, wordLinks } from "../app/pages.js";
import { entitle, keep, kept, navigate, reload, remember } from "../app/router.js";
import { awaited, emptyIndex, state } from "../app/states.js";
import { ClusterMap, hueOf } from "./map.js";

const BASES = { both: "Text and look", text: "Text", look: "Look" };
const OUTLIERS = -1;
const MEMBERS = 5000; // for each request

export async function clustersView({ about, parameters, show, fail: giveUp, signal }) {
  // The address holds every parameter that is needed to make the clusters again.
  const fail = (error) => (error.isLostJob && !signal.aborted ? reload() : giveUp(error));
  if (!about.index.pages) return show("Clusters", emptyIndex(about));
  const by = parameters.by in BASES ? parameters.by : "look";
  const summary = h("p", { class: "status" });
  const body = h("div");
  const chooseBasis = (value) =>
    navigate("/clusters", { by: value }).then(() =>
      document.querySelector(".segmented :checked")?.focus(),
    );
  show(
    "Clusters",
    h(
      "div",
      { class: "toolbar" },
      h("h1", {}, "Clusters by"),
      segmented("Cluster by", BASES, by, chooseBasis),
      summary,
    ),
    body,
  );

  const waiting = `Grouping ${counted(about.index.pages, "page")}…`;
  const job = await awaited(post("/clusters", { by }, { signal }), body, waiting, signal);
  const { clusters, outliers, keys } = job.result;
  if (!clusters.length) {
    return fill(
      body,
      state(
        "search",
        "No pages form a cluster",
        "A cluster needs several pages that are alike. Group them in another way above, or index more pages.",
      ),
    );
  }
  fill(summary, `${counted(clusters.length, "cluster")} and ${counted(outliers, "outlier")}`);

  const asked = new Map();
  const membersOf = (cluster) =>
    asked.get(cluster) ?? asked.set(cluster, allMembers(job, cluster, signal)).get(cluster);
  const side = h("div", { class: "cluster-side", onscroll: () => keep({ side: side.scrollTop }) });
  const gone = h(
    "p",
    { class: "notice", role: "status" },
    "That cluster is gone: its pages were removed, or no longer form one.",
  );
  const layout = layoutName(clusters);
  let chosen = null;
  const choose = async (number, isFirst = false) => {
    const left = chosen;
    const cluster = clusters.find((each) => each.cluster === number);
    chosen = cluster || number === OUTLIERS ? number : null;
    const key = cluster ? keys[clusters.indexOf(cluster)] : chosen;
    remember({ cluster: key, at: isFirst && parameters.at }, !isFirst && chosen !== left);
    entitle(chosen === null ? "Clusters" : `${cluster?.name ?? "Outliers"} · Clusters`);
    map.visit(cluster, isFirst);
    if (!isFirst) gone.remove();
    const [itsLayout, ...place] = (parameters.at ?? "").split("_");
    const [x, y, span] = place.map(Number);
    if (isFirst && itsLayout === layout && span > 0)
      map.camera.flyTo({ x: x || 0, y: y || 0, span }, true);
    const hadFocus = side.contains(document.activeElement);
    const members = chosen === null ? null : await membersOf(number);
    if (members && chosen !== number) return;
    fill(side, members ? details(cluster, members, () => onchoose(null)) : list);
    side.scrollTop = (isFirst && kept().side) || 0;
    if (hadFocus) side.querySelector(members ? "button" : `[data-cluster="${left}"]`)?.focus();
  };
  const onchoose = (number) => choose(number).catch(fail);
  const list = clusterList(clusters, outliers, by, onchoose);
  const map = new ClusterMap(clusters, {
    membersOf,
    onchoose,
    onmove: ({ x, y, span }) =>
      signal.aborted ||
      keep({}, { at: [layout, ...[x, y, span].map((n) => n.toPrecision(5))].join("_") }),
    onopen: (page) => navigate(searchFor(page)),
    fail,
    signal,
  });
  const zoom = [
    iconButton("plus", "Zoom in", () => map.zoom(2)),
    iconButton("minus", "Zoom out", () => map.zoom(0.5)),
    iconButton("fit", "Show all", () => onchoose(null)),
  ];
  fill(
    body,
    h(
      "div",
      { class: "map-and-list" },
      h(
        "div",
        { class: "map" },
        map.canvas,
        h("div", { class: "zoom" }, zoom),
        h("p", { class: "hint" }, "Zoom in to see the pages. Alike clusters lie near each other."),
      ),
      side,
    ),
  );
  const number = await numberOf(parameters.cluster, job, signal);
  if (number === undefined) {
    delete parameters.at;
    body.prepend(gone);
  }
  await choose(number, true);
}

/** A place on the map means something only while the clusters lie where they did. */
function layoutName(clusters) {
  const numbers = clusters.flatMap(({ x, y, size }) => [
    Math.round(1e6 * x),
    Math.round(1e6 * y),
    size,
  ]);
  return numbers.reduce((hash, number) => (Math.imul(hash, 31) + number) >>> 0, 0).toString(36);
}

/** The cluster that an address means: by its key, or by its rank. Undefined if it is gone. */
async function numberOf(key, job, signal) {
  if (!key) return null;
  if (/^-?\d{1,7}$/.test(key)) return Number(key);
  try {
    return (await get(`/clusters/${job.id}/cluster`, { key }, signal)).cluster;
  } catch (error) {
    if (error.status !== 404) throw error;
  }
}

async function allMembers(job, cluster, signal) {
  const members = [];
  for (;;) {
    const batch = await get(
      `/clusters/${job.id}/members`,
      { cluster, offset: members.length, limit: MEMBERS },
      signal,
    );
    members.push(...batch);
    if (batch.length < MEMBERS) return members;
  }
}

function clusterList(clusters, outliers, by, onchoose) {
  const row = (number, picture, title, line) =>
    h(
      "button",
      { class: "cluster", type: "button", "data-cluster": number, onclick: () => onchoose(number) },
      picture,
      h("span", {}, h("b", { dir: "auto", title }, title), line),
    );
  const item = (cluster) =>
    h(
      "li",
      { "--hue": hueOf(cluster), "data-id": `cluster ${cluster.typical}` },
      row(cluster.cluster, thumbnail(cluster.typical), cluster.name, [
        h("small", { class: "size" }, counted(cluster.size, "page")),
        h("small", { dir: "auto" }, by === "look" ? cluster.title : cluster.terms.join(", ")),
      ]),
    );
  return [
    growing("clusters", h("ol", { "aria-label": "Clusters, largest first" }), clusters, item),
    outliers &&
      row(
        OUTLIERS,
        h("span", { class: "thumbnail vacant" }, "…"),
        "Outliers",
        h("small", {}, `${counted(outliers, "page")} in no cluster`),
      ),
  ];
}

function details(cluster, members, onback) {
  const sites = new Set(members.map((member) => member.site));
  return h(
    "div",
    { class: "cluster-details" },
    h(
      "button",
      { class: "button quiet", type: "button", onclick: onback },
      icon("back"),
      "All clusters",
    ),
    h("h2", { dir: "auto" }, cluster ? cluster.name : "Outliers"),
    h(
      "p",
      { class: "note" },
      `${counted(members.length, "page")} from ${counted(sites.size, "site")}${cluster ? ", the most typical first" : ""}.`,
    ),
    cluster?.generator &&
      h("p", { class: "note generator" }, "Made with ", h("bdi", {}, cluster.generator)),
    cluster && wordLinks(cluster.terms),
    growing("members", grid({ "aria-label": "Pages of the cluster" }), members, (member) =>
      card(member, searchFor(member)),
    ),
  );
}
