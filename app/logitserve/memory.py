"""The collector and the allocator, tuned for a process that is ours. A host's are left alone."""

import gc


def tune_memory() -> None:
    """What exists by now is never collected."""
    # Imports and batches make many objects, and each collection would walk all of them again.
    gc.freeze()
    gc.set_threshold(100_000)
    # glibc keeps freed memory up to twice the largest block that it has seen freed. Without this
    # one it hands arrays back to the system, and the next batch or block faults them in again.
    bytes(2**23)
