// The request for the token. It opens over any view, whose calls go on once it is answered.

import { fill, h, icon, prose } from "./dom.js";
import { sentence } from "./names.js";

let asking = null;

/** `signIn` sends a token to the server. All calls that were refused wait for one dialog. */
export const signedIn = (signIn) => (asking ??= ask(signIn).finally(() => (asking = null)));

function ask(signIn) {
  const { promise, resolve } = Promise.withResolvers();
  const token = h("input", {
    type: "password",
    required: true,
    "aria-label": "Token",
    placeholder: "Token",
    autocomplete: "current-password",
  });
  const problem = h("p", { class: "problem", role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      await signIn(token.value.replace(/[^!-~]/g, ""));
      dialog.remove();
      resolve();
    } catch (error) {
      const wrong = "That is not the token. Check it and try again.";
      fill(problem, error.status === 401 ? wrong : prose(sentence(error.message)));
    }
  };
  const dialog = h(
    "dialog",
    {
      class: "sign-in",
      "aria-label": "Sign in",
      onclose: () => dialog.isConnected && dialog.showModal(),
    },
    h(
      "div",
      { class: "state" },
      h("span", { class: "badge" }, icon("lock")),
      h("h1", {}, "This server needs its token"),
      h(
        "p",
        {},
        prose("It is the value of `--token` or `WEBSIM_TOKEN` that the server was started with."),
      ),
      h(
        "form",
        { class: "row", onsubmit },
        token,
        h("button", { class: "button primary" }, "Sign in"),
      ),
      problem,
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}
