"""A progress bar for long work, shown on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(what: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Yields a function to call with each amount of work done."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _amount: None
        return
    from tqdm import tqdm

    with tqdm(desc=what, unit=f" {unit}", total=total, delay=0.5, leave=False) as bar:
        yield bar.update
