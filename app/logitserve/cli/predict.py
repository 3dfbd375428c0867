import sys
from pathlib import Path
from typing import Any

from logitserve.cli.output import print_notices, refuse_overwriting, require_suffix
from logitserve.errors import counted
from logitserve.evaluation.scored_table import answers_for, first_failure, score_table
from logitserve.model.fitted import load_fitted
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import read_table
from logitserve.tables.writing import scored_header, write_delimited, write_scored

SOME_ROWS_NOT_SCORED = 3


def run(file: Path, model: Path, out: Path | None = None, **reading: Any) -> int:
    refuse_overwriting("--out", out, file, model)
    require_suffix("--out", out, ".csv", ".tsv", ".txt", ".xlsx")
    fitted = load_fitted(model)
    table = read_table(file, ReadOptions(**reading))
    scored = score_table(table, fitted)
    answers = answers_for(table, scored)
    if out:
        write_scored(table, answers, out)
    else:
        write_delimited(table, answers, sys.stdout.buffer, ",")
    failed = int(scored.failed.sum())
    added = zip(answers.columns, scored_header(table, answers)[-answers.width :], strict=True)
    renamed = [f'The file has a column "{a}", so the new one is "{b}".' for a, b in added if a != b]
    print_notices(table.notices + renamed)
    where = f" into {out}" if out else ""
    print(
        f"Scored {len(table) - failed:,} of {counted(len(table), 'row')}{where}.", file=sys.stderr
    )
    if failed:
        print(
            f"{counted(failed, 'row')} could not be scored, and the note column says why. "
            f"The first is on {first_failure(table, scored, scored.failed)}.",
            file=sys.stderr,
        )
    return SOME_ROWS_NOT_SCORED if failed else 0
