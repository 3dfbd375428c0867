"""Which reader a file needs, going by its first bytes."""

import re
from pathlib import Path

from logitserve.errors import LogitserveError
from logitserve.tables.delimited import open_delimited
from logitserve.tables.frames import open_parquet
from logitserve.tables.source import ReadOptions, Source

MAX_FILE_BYTES = 8 * 2**30

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1\x15"  # with the first byte of a page's header, as a column may be called PAR1
_EXPORT = "Export it as CSV, .xlsx or Parquet"
_UNPACK = "Unpack it, and give the table inside"
_NOT_READ = {
    rb"\$FL[23]": ("an SPSS file", _EXPORT),
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": ("a Stata file", _EXPORT),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": ("a SAS file", _EXPORT),
    rb"ARROW1\0\0": ("an Arrow or Feather file", _EXPORT),
    rb"\x1f\x8b": ("compressed with gzip", _UNPACK),
    rb"BZh\d1AY&SY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf": ("a compressed file", _UNPACK),
}


def open_file(path: Path, options: ReadOptions) -> Source:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise LogitserveError(
                f"{path} is not a file. Give a saved CSV, text, .xlsx or Parquet file."
            )
        with path.open("rb") as stream:
            start = stream.read(32)
    except OSError as error:
        raise LogitserveError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if size > MAX_FILE_BYTES:
        raise LogitserveError(
            f"{path.name} is larger than {MAX_FILE_BYTES >> 30} GiB, the limit.\n"
            "Keep only the columns you need, or a sample of the rows."
        )
    for signature, (kind, remedy) in _NOT_READ.items():
        if re.match(signature, start):
            raise LogitserveError(f"{path.name} is {kind}.\n{remedy}.")
    if start.startswith(_WORKBOOK):
        from logitserve.tables.workbook import open_workbook

        return open_workbook(path, options)
    if options.sheet is not None:
        raise LogitserveError(f"{path.name} is not a workbook. Leave out --sheet.")
    return (open_parquet if start.startswith(_PARQUET) else open_delimited)(path, options)
