// What websim runs inside a page, in a world of its own that the page's scripts cannot change.
// The file is one expression, whose value holds the functions that tab.py calls by name.
(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const force = (element, name, value) => element.style.setProperty(name, value, "important");
  const shows = (e) => e.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const inFlow = (style) => style.position === "static" || style.position === "relative";

  function finishAnimations() {
    for (const animation of document.getAnimations()) {
      try { animation.finish(); } catch { animation.cancel(); }
    }
  }

  // Stylesheets that wait for an `onload` handler.
  function switchOnStylesheets() {
    const waiting = [];
    for (const link of all("link[onload], link[rel=preload][as=style]")) {
      const handler = link.getAttribute("onload") ?? "";
      if (/media/.test(handler) && /^(print|none|only x|not all)$/i.test(link.media)) {
        link.media = "all";
      } else if (/stylesheet/.test(handler) && link.rel !== "stylesheet") {
        link.rel = "stylesheet";
        waiting.push(link);
      }
    }
    return waiting.length;
  }

  // Sections that wait for a scroll script to fade them in. Other hidden text stays hidden.
  function showWaitingSections() {
    const marked = "[data-aos], [data-sal], [data-animate], [data-w-id], .wow, [class*=reveal], " +
      "[class*=invisible][data-settings], [class*=fade-in], [class*=fade-up], " +
      "[style*='opacity:0'][style*=transform], [style*='opacity: 0'][style*=transform]";
    let changed = false;
    for (const element of document.scripts.length ? all(marked) : []) {
      const style = getComputedStyle(element);
      const hidden = Number(style.opacity) < 0.05 || style.visibility === "hidden";
      if (!hidden || !inFlow(style) || !element.offsetHeight) continue;
      if (element.parentElement && !shows(element.parentElement)) continue;
      force(element, "opacity", "1");
      force(element, "visibility", "visible");
      force(element, "transform", "none");
      changed = true;
    }
    return changed;
  }

  // An opaque sheet with a spinner over the whole screen, and the page's text beneath it.
  function removeCover() {
    let cover = null;
    const top = document.elementFromPoint(innerWidth / 3, innerHeight / 3);
    for (let e = top; e && e !== document.body && e !== document.documentElement; e = e.parentElement) {
      const style = getComputedStyle(e), { width, height } = e.getBoundingClientRect();
      if (width < 0.95 * innerWidth || height < 0.95 * innerHeight) continue;
      if (style.backgroundImage.includes("url") && style.backgroundSize === "cover") return false;
      const opaque = /^rgb\(|, 0\.9\d*\)$/.test(style.backgroundColor);
      const named = /load|spinner|splash/i.test(`${e.id} ${e.className}`);
      const over = style.position === "fixed" || (named && style.position === "absolute");
      if (over && (named || (opaque && Number(style.zIndex) > 0))) cover = e;
    }
    if (!cover || (cover.innerText ?? "").trim().length > 60) return false;
    const content = all("input, button, iframe, video, img, canvas", cover);
    if (content.some((e) => e.localName !== "img" || e.offsetWidth > innerWidth / 2)) return false;
    if (document.body.innerText.length < cover.innerText.length + 20) return false;
    force(cover, "display", "none");
    return true;
  }

  // For each picture that does not show, the other addresses that its markup gives.
  let pictures = [];
  function otherAddresses() {
    const found = [];
    for (const image of document.images) {
      if (image.naturalWidth > 40 && !/^data:|placeholder|blank|lazy/i.test(image.currentSrc)) continue;
      const sources = image.parentElement?.localName === "picture" ? all("source", image.parentElement) : [];
      const written = [image, ...sources].flatMap((element) => [...element.attributes]).flatMap(
        ({ name, value }) => /srcset$/.test(name) ? value.split(/,\s+|(?<=\d[wx]),/).map((c) => c.trim().split(/\s/)[0])
          : /^(src|data-(.*src|original|lazy|url))$/.test(name) ? [value] : []);
      const urls = written.filter((url) => url && URL.canParse(url, document.baseURI))
        .map((url) => new URL(url, document.baseURI).href)
        .filter((url) => url.startsWith("http") && url !== image.currentSrc);
      if (urls.length && pictures.push(image)) found.push([...new Set(urls)].slice(0, 4));
      if (found.length === 60) break;
    }
    return found;
  }

  const touched = new Set(), inView = new Map();
  let scrollers = null;
  const shown = (element) => [element, ...all("*", element).slice(0, 30)].filter(shows).length;

  function findScrollers() {
    new MutationObserver((changes) => changes.forEach(({ target }) => touched.add(target)))
      .observe(document, { subtree: true, attributes: true });
    const inner = all("body, body *").filter((e) =>
      e.clientHeight > innerHeight / 4 && e.clientWidth > innerWidth / 3 &&
      e.scrollHeight > e.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(e).overflowY));
    // An endless scroll is cut some screens past the height that it had at first.
    return [document.scrollingElement, ...inner.slice(0, 3)].filter(Boolean).map((element) =>
      ({ element, end: element.scrollHeight + 10 * element.clientHeight }));
  }

  function noteWhatShows() {
    finishAnimations();
    for (const element of [...touched].slice(-300)) {
      const { top, bottom } = element.getBoundingClientRect();
      if (bottom < 0 || top > innerHeight || !inFlow(getComputedStyle(element))) continue;
      const count = shown(element);
      if (count <= (inView.get(element)?.count ?? 0)) continue;
      inView.set(element, { count, attributes: [...element.attributes].map((a) => [a.name, a.value]) });
    }
  }

  const nextFrame = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));

  return {
    // Does what the page's scripts would have done, if they did not run or did not finish.
    loadDeferred(scripted) {
      const elements = document.getElementsByTagName("*").length;
      if (!document.body || elements > 50000) return { loading: 0, revealed: false, pictures: [] };
      if (document.querySelector("rt")) {
        const sheet = new CSSStyleSheet();
        sheet.replaceSync("rt, rtc, rp { display: none !important }"); // readings part the words
        document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
      }
      const loading = switchOnStylesheets();
      const sections = !scripted && showWaitingSections();
      return { loading, revealed: removeCover() || sections, pictures: otherAddresses() };
    },

    usePictures(urls) {
      urls.forEach((url, at) => {
        const image = pictures[at];
        if (!url) return;
        for (const source of all(":scope > source", image.parentElement)) source.media = "not all";
        image.removeAttribute("srcset");
        image.removeAttribute("sizes");
        image.src = url;
        image.srcset = `${url} 1x`; // or the density of the candidate that failed would stay
        if (/lazy/i.test(image.className)) force(image, "opacity", "1");
      });
    },

    // For a layout that has changed. A background does not tell when it is there, so a twin does.
    watchFirstScreen() {
      const seen = all("*").filter((e) => e.getClientRects()[0]?.top < innerHeight);
      const styles = seen.flatMap((e) => [null, "::before", "::after"].map((part) => getComputedStyle(e, part)));
      const urls = new Set(styles.flatMap((style) => style.backgroundImage.match(/(?<=url\(")http[^"]+/g) ?? []));
      pictures = [...urls].map((src) => Object.assign(new Image(), { src }));
      pictures.push(...seen.filter((e) => e.localName === "img" && e.loading !== "lazy"));
    },

    stillLoading: () => pictures.some((image) => !image.complete),

    // Ends animations, so that text which fades in is there and two renders agree.
    finishAndMeasure() {
      scrollTo({ top: 0, left: 0, behavior: "instant" });
      finishAnimations();
      const root = document.documentElement, own = root && getComputedStyle(root).colorScheme;
      const scheme = own === "normal" ? document.querySelector("meta[name=color-scheme i]")?.content : own;
      return {
        elements: self[Symbol.for("elements")] ?? document.getElementsByTagName("*").length,
        dark: /dark/.test(scheme) && !/light/.test(scheme),
      };
    },

    initialScale() {
      const viewport = all("meta[name=viewport i]").at(-1)?.content ?? "";
      return Number(/initial-scale\s*=\s*([\d.]+)/i.exec(viewport)?.[1]) || 0;
    },

    layOutEverything() {
      for (const element of all("*")) {
        if (getComputedStyle(element).contentVisibility === "auto") force(element, "content-visibility", "visible");
      }
    },

    // Many pages stay hidden until a script shows them, and a saved page may lack that script.
    revealHiddenPage() {
      const headings = all("h1").filter((h) => h.textContent.trim());
      if (!document.body || headings.some(shows)) return false;
      const size = (e) => e.querySelectorAll("p, a, li").length;
      let changed = false;
      for (let e = headings[0] ?? document.body; e; e = e.parentElement) {
        if (size(e) < size(document.body) / 3) continue;
        const { display, opacity, visibility } = getComputedStyle(e);
        if (display === "none") force(e, "display", "block");
        if (opacity === "0") force(e, "opacity", "1");
        if (visibility === "hidden") force(e, "visibility", "visible");
        changed ||= display === "none" || opacity === "0" || visibility === "hidden";
      }
      return changed;
    },

    // Of the elements that hold something and have a class, the share that some rule names.
    styledShare() {
      const named = new Set();
      const read = (rules) => {
        for (const { selectorText, cssRules, styleSheet } of rules) {
          for (const [, name] of selectorText?.matchAll(/\.((?:\\.|[\w-])+)/g) ?? []) named.add(name.replaceAll("\\", ""));
          try { read(cssRules ?? styleSheet?.cssRules ?? []); } catch {} // a sheet of another origin
        }
      };
      read([...document.styleSheets].map((styleSheet) => ({ styleSheet })));
      const classed = all("body [class]").slice(0, 5000).filter((e) => e.firstChild && e.classList.length && shows(e));
      return classed.length ? classed.filter((e) => [...e.classList].some((c) => named.has(c))).length / classed.length : 1;
    },

    nextFrame,

    // How much there is, and whether the page says that more is to come.
    progress() {
      const text = document.body?.innerText ?? "";
      const waits = text.length < 40 || (text.length < 1500 && (/loading|please wait/i.test(text) ||
        all("[aria-busy=true], [class*=spinner], [class*=skeleton], [class*=loading]").some(shows)));
      return { size: `${document.getElementsByTagName("*").length} ${text.length}`, waits };
    },

    // One screen further in the window, and then in each inner scroller. False at the end.
    async scrollOn() {
      scrollers ??= findScrollers();
      noteWhatShows();
      for (const { element, end } of scrollers) {
        const before = element.scrollTop;
        if (before < end) element.scrollBy({ top: 0.85 * element.clientHeight, behavior: "instant" });
        if (element.scrollTop > before) return nextFrame().then(() => true);
      }
      return false;
    },

    scrollBack() {
      for (const { element } of scrollers ?? []) element.scrollTo({ top: 0, behavior: "instant" });
      return nextFrame();
    },

    // A section that was hidden again when it left the screen gets back the state that it had there.
    restoreWhatShowed() {
      finishAnimations();
      for (const [element, { count, attributes }] of inView) {
        if (element.getBoundingClientRect().top < innerHeight / 2 || shown(element) >= count) continue;
        for (const name of element.getAttributeNames()) element.removeAttribute(name);
        for (const [name, value] of attributes) try { element.setAttribute(name, value); } catch {}
      }
    },
  };
})()
