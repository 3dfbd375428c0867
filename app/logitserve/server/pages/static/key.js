// The prompt for an API key, which the calculator and the API's documentation share.
import { apiKey, setApiKey } from "./api.js";
import { byId } from "./dom.js";

export function onKey(then) {
  byId("key-form").addEventListener("submit", (event) => {
    event.preventDefault();
    setApiKey(byId("key").value);
    byId("key").value = "";
    then();
  });
}

export function drawKeyPrompt(isShown) {
  if (byId("key-form").hidden !== isShown) return;
  byId("key-form").hidden = !isShown;
  if (!isShown) return;
  const wasRefused = Boolean(apiKey());
  byId("key").setAttribute("aria-invalid", wasRefused);
  byId("key-note").className = wasRefused ? "refusal" : "";
  byId("key-note").textContent = wasRefused
    ? "That key was not accepted. Enter it again."
    : "This service needs a key. Ask whoever runs it.";
  byId("key").focus();
}
