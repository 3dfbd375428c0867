// What surrounds the calculator, or stands in for it while there is no model to show.
import { drawAccent } from "./accent.js";
import { byId, set, setMenu, setText } from "./dom.js";
import { isFramed } from "./frame.js";
import { drawKeyPrompt } from "./key.js";
import { number } from "./words.js";

/** A short form leaves room beneath it for the goal. */
function balanceColumns({ inputs }) {
  const above = byId(inputs.length <= 3 && !isFramed ? "inputs" : "result");
  if (above.nextElementSibling !== byId("goal-card")) above.after(byId("goal-card"));
}

export function drawPage({ name, names, needsKey, model, address, trouble }) {
  const title = model?.title ?? "Chance calculator";
  set(document, { title });
  setText("title", title);
  setText("intro", model?.intro ?? "");
  setText("basis", model ? `Based on ${number(model.metrics.rows)} past decisions.` : "");
  drawAccent(model?.accent);
  setMenu(
    byId("model"),
    names.map((each) => [each, each]),
    name,
  );
  set(byId("picker"), { hidden: names.every((each) => each === name) });
  set(byId("full-page"), { href: address ?? location.href });

  drawKeyPrompt(needsKey);
  set(byId("loading"), { hidden: Boolean(model || needsKey || trouble) });
  set(byId("trouble"), { hidden: Boolean(model) || !trouble });
  setText("trouble-text", (!model && trouble) || "");
  set(byId("calculator"), { hidden: !model });
  if (model) balanceColumns(model);
}
