"""Fit a logistic regression from a table, save it, and score with it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from logitserve.errors import InputError, LogitserveError

if TYPE_CHECKING:
    from logitserve.library import Model, evaluate, load
    from logitserve.training.arrays import fit
    from logitserve.training.pipeline import train

__version__ = "0.1.0"
__all__ = ["InputError", "LogitserveError", "Model", "evaluate", "fit", "load", "train"]

# Loaded on first use, so that `--help` and the server pay for no table reader.
_HOMES = {
    "Model": "library",
    "evaluate": "library",
    "load": "library",
    "fit": "training.arrays",
    "train": "training.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'logitserve' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"logitserve.{_HOMES[name]}"), name)
    return globals()[name]
