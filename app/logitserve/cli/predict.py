import sys
from functools import partial
from pathlib import Path
from typing import Any

from logitserve.cli.output import print_notices, refuse_overwriting, require_suffix
from logitserve.errors import counted
from logitserve.evaluation.scored_table import answers_for, first_failure, score_table
from logitserve.files import require_writable
from logitserve.model.fitted import load_fitted
from logitserve.tables.source import ReadOptions
from logitserve.tables.table import read_table
from logitserve.tables.writing import Widened, write_delimited, write_file

SOME_ROWS_NOT_SCORED = 3


def run(file: Path, model: Path, out: Path | None = None, **reading: Any) -> int:
    refuse_overwriting("--out", out, file, model)
    require_suffix("--out", out, ".csv", ".tsv", ".txt", ".xlsx")
    if out:
        require_writable(out)
    fitted = load_fitted(model)
    table = read_table(file, ReadOptions(**reading))
    scored = score_table(table, fitted)
    widened = Widened(table, partial(answers_for, table, scored))
    if out:
        write_file(widened, out)
    else:
        write_delimited(widened, sys.stdout.buffer)
        sys.stdout.flush()
    failed = int(scored.failed.sum())
    added = widened.new_names().items()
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
    if any(error.code == "not_a_number" for error in scored.errors):
        print('If a word means "not given", name it with --gaps.', file=sys.stderr)
    return SOME_ROWS_NOT_SCORED if failed else 0
