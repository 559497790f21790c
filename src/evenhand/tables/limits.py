"""The sizes past which a table is refused. Each is far above real use."""

CELL_LENGTH = 1_000_000
"""Characters in one cell."""
ROW_LENGTH = 16_000_000
"""Characters in one row of a text file."""
COLUMNS = 16_384
ROWS = 200_000_000
"""In a Parquet file, which can pack any number into a few bytes."""
SHEET_CELLS = 100_000_000
"""From a sheet's first cell to its last, blanks included."""
GROUPS = 200
"""Labels in one group column."""
WORKBOOK_BYTES = 2 * 2**30
"""A workbook is unpacked in memory."""
UNPACKED_BYTES = 64 * 2**30
"""A gzip file is unpacked as it is read."""
EXPANSION = 200
EXPANSION_FREE_BYTES = 2**28
"""Past this size, a gzip file may unpack to at most EXPANSION times its packed size."""
