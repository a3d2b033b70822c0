// A frame's DOM as it is now, as HTML that needs no script to look the same.
// `frames` pairs each frame element with the URL under which its own snapshot is served.
(frames) => {
  const frameUrls = new Map(frames);
  // Nothing in this document loads, and no custom element in it is constructed.
  const inert = document.implementation.createHTMLDocument();
  const LEFT_OUT = `script:not([type$="json" i]), noscript, picture > source,
    meta[http-equiv="refresh" i], meta[http-equiv="content-security-policy" i]`;

  const rulesOf = (sheet) => Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");

  // Its text is kept unless a script changed its rules, since `cssText` drops some shorthands.
  function cssOf(sheet, text = "") {
    const written = new CSSStyleSheet();
    written.replaceSync(text);
    const css = rulesOf(written) === rulesOf(sheet) ? text : rulesOf(sheet);
    return css.replaceAll(":defined", ":is(*)").replace(/<\/style/gi, "<\\/style");
  }

  function adoptedStyles(root) {
    return root.adoptedStyleSheets.filter((sheet) => !sheet.disabled).map((sheet) => {
      const style = inert.createElement("style");
      style.media = sheet.media.mediaText;
      style.textContent = cssOf(sheet);
      return style;
    });
  }

  // A form's fields hide its members of the same name, so those come from the prototypes.
  function copyChildren(node, into) {
    for (const child of Reflect.get(Node.prototype, "childNodes", node)) {
      const isElement = child instanceof Element;
      const isOff = child.sheet instanceof StyleSheet && child.sheet.disabled;
      if (isOff || (isElement && Element.prototype.matches.call(child, LEFT_OUT))) continue;
      Node.prototype.appendChild.call(into, isElement ? copyOf(child) : inert.importNode(child));
    }
  }

  function copyOf(element) {
    const copy = inert.importNode(element);
    for (const name of copy.getAttributeNames()) {
      if (/^(on[a-z]+|integrity|srcset|srcdoc)$/.test(name)) copy.removeAttribute(name);
    }
    if (element.shadowRoot) {
      const template = copy.appendChild(inert.createElement("template"));
      template.setAttribute("shadowrootmode", "open");
      copyChildren(element.shadowRoot, template.content);
      template.content.append(...adoptedStyles(element.shadowRoot));
    }
    copyChildren(element, copy);
    const source = frameUrls.get(element) ?? element.currentSrc;
    if (source) copy.setAttribute("src", source.replace(/^file:\/\//, ""));
    if (element.localName === "style" && element.sheet) {
      copy.textContent = cssOf(element.sheet, element.textContent);
    }
    return copy;
  }

  const root = copyOf(document.documentElement);
  (root.querySelector("head") ?? root).append(...adoptedStyles(document));
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  return doctype + root.outerHTML;
}
