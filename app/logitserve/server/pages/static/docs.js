// Swagger UI. The document names the models' inputs, so it needs the key like any other route.
import { apiKey, call } from "./api.js";
import { byId } from "./dom.js";
import { drawKeyPrompt, onKey } from "./key.js";

async function show() {
  drawKeyPrompt(false);
  try {
    const spec = await call("openapi.json");
    spec.servers = [{ url: new URL(".", location.href).href.replace(/\/$/, "") }];
    const ui = SwaggerUIBundle({
      spec,
      dom_id: "#docs",
      tryItOutEnabled: true,
      validatorUrl: null,
      onComplete: () => apiKey() && ui.preauthorizeApiKey("key", apiKey()),
    });
  } catch (error) {
    if (error.status === 401) drawKeyPrompt(true);
    else byId("docs").textContent = `The API description could not be loaded: ${error.message}`;
  }
}

onKey(show);
show();
