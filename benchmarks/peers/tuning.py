"""The collector and the allocator, tuned as ours are."""

import gc
from functools import cache


@cache
def tune_memory():
    gc.freeze()
    gc.set_threshold(100_000)
    bytes(2**23)
