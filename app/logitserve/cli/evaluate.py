from collections.abc import Sequence
from pathlib import Path
from typing import Any

from logitserve.cli.output import print_json, print_notices, refuse_overwriting, require_suffix
from logitserve.evaluation.cohort import evaluate
from logitserve.files import replacing
from logitserve.model.fitted import load_fitted
from logitserve.report.cohort_summary import evaluation_text
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import read_table


def run(
    file: Path,
    model: Path,
    by: Sequence[str] = (),
    against: Path | None = None,
    json: bool = False,
    report: Path | None = None,
    **reading: Any,
) -> int:
    refuse_overwriting("--report", report, file, model, against)
    require_suffix("--report", report, ".html", ".htm")
    fitted, other = load_fitted(model), load_fitted(against) if against else None
    cohort = evaluate(read_table(file, ReadOptions(**reading)), fitted, by, other, file)
    if report:
        from logitserve.report.html import evaluation_report

        with replacing(report) as stream:
            stream.write(evaluation_report(cohort, fitted).encode())
    if json:
        print_json(cohort.evaluation.model_dump())
    else:
        print(evaluation_text(cohort.evaluation, fitted), flush=True)
    print_notices(cohort.evaluation.notices)
    return 0
