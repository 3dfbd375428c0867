from collections.abc import Sequence
from pathlib import Path
from typing import Any

from logitserve.cli.output import print_json, print_notices
from logitserve.evaluation.outlook import forecast_table
from logitserve.model.fitted import load_fitted
from logitserve.report.cohort_summary import forecast_text
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import read_table


def run(
    file: Path,
    model: Path,
    by: Sequence[str] = (),
    seats: int | None = None,
    rank: str | None = None,
    json: bool = False,
    **reading: Any,
) -> int:
    fitted = load_fitted(model)
    outlook = forecast_table(read_table(file, ReadOptions(**reading)), fitted, by, seats, rank)
    if json:
        print_json(outlook.model_dump())
    else:
        print(forecast_text(outlook, fitted, seats, rank), flush=True)
    print_notices(outlook.notices)
    return 0
