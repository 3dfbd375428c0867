// The prompt for an API key. The key is kept in memory only.
import { apiKey, setApiKey } from "./api.js";
import { byId } from "./dom.js";

export function askForKey(then) {
  const form = byId("key-form");
  byId("key-note").textContent = apiKey()
    ? "That key was not accepted. Check it and try again."
    : "This service needs a key. Ask whoever runs it.";
  form.hidden = false;
  byId("key").focus();
  form.onsubmit = (event) => {
    event.preventDefault();
    setApiKey(byId("key").value);
    form.hidden = true;
    then();
  };
}
