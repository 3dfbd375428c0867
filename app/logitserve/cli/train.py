from pathlib import Path
from typing import Any

from logitserve import sample
from logitserve.cli.output import (
    as_shell_word,
    print_json,
    print_notices,
    refuse_overwriting,
    refuse_replacing_other_json,
    require_suffix,
)
from logitserve.files import replacing
from logitserve.report.summary import training_json, training_text
from logitserve.training.pipeline import run_training


def run(
    file: str | None = None,
    out: Path | None = None,
    json: bool = False,
    report: Path | None = None,
    **options: Any,
) -> int:
    table = sample.TABLE if file is None else Path(file)
    out = out or Path("model_artifacts", f"{table.stem}.json")
    refuse_overwriting("--out", out, table)
    refuse_overwriting("--report", report, table, out)
    require_suffix("--out", out, ".json")
    require_suffix("--report", report, ".html", ".htm")
    refuse_replacing_other_json(out)
    options["bounds"] = dict(options.get("bounds", ()))
    training = run_training(file, other_penalties=bool(report), **options)
    model = training.model
    model.name = out.stem
    if report:
        from logitserve.report.html import training_report

        with replacing(report) as stream:
            stream.write(training_report(training).encode())
            model.save(out)
    else:
        model.save(out)
    if json:
        print_json({"model": model.name, "artifact": str(out), **training_json(training)})
    else:
        print(training_text(training))
        print(f"\nWrote {out}{f' and {report}' if report else ''}. Serve it with:")
        print(f"  logitserve serve {as_shell_word(out)}", flush=True)
    print_notices(model.notices)
    return 0
