"""Parquet tables."""

from gwcatdb.domain import limits
from gwcatdb.readers.containers import damaged, too_large
from gwcatdb.readers.request import Reading, Request
from gwcatdb.readers.tables import read_table
from gwcatdb.readers.typed_columns import typed_column, without_empty_rows


def recognises(head: bytes) -> bool:
    return head.startswith(b"PAR1")


def read(content: bytes, request: Request) -> Reading:
    import pyarrow
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pyarrow.BufferReader(content))
        sizes, limit = stored.metadata, limits.in_memory_bytes(len(content))
        unpacked = sum(sizes.row_group(number).total_byte_size for number in range(sizes.num_row_groups))
        if max(unpacked, 8 * sizes.num_rows * sizes.num_columns) > limit:
            raise too_large(request.file, "unpacks to", limit)
        table = stored.read()
    except (pyarrow.ArrowException, OSError) as error:
        raise damaged(request.file, error) from None
    units = _units(table.schema.metadata or {})
    columns = [
        typed_column(request.file, name, values.to_pandas(), units.get(name, ""))
        for name, values in zip(table.column_names, table.columns, strict=True)
        if not name.startswith("__index_level_")
    ]
    return read_table(without_empty_rows(columns, request.file), request)


def _units(metadata: dict[bytes, bytes]) -> dict[str, str]:
    """The units that astropy records, if it wrote the file."""
    if b"table_meta_yaml" not in metadata:
        return {}
    from astropy.table.meta import get_header_from_yaml

    header = get_header_from_yaml(metadata[b"table_meta_yaml"].decode().split("\n"))
    return {column["name"]: str(column.get("unit", "")) for column in header["datatype"]}
