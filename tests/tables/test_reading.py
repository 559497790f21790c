import datetime
import gzip

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from evenhand import InputError
from evenhand.folder import RunFolder
from evenhand.settings import TableSettings
from evenhand.tables import limits, reading, textfiles, writing

CLEAN = "id,Sex,Note\n007,F,ok\n008,M,fine\n"
ROWS = [("007", "F", "ok"), ("008", "M", "fine")]


def read_table(source, wanted=(), options=None):
    return reading.read_table(source, wanted, TableSettings.model_construct(**options or {}))


def write_table(rows, stem, like):
    with RunFolder("test", stem.parent, filter(None, [like.path])) as folder:
        return writing.write_table(rows, folder, stem.name, like)


def saved(tmp_path, content, name="people.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows_of(source, **options):
    table = read_table(source, ["ID", "sex", "note"], options)
    return table.read([table.column(name) for name in ["ID", "sex", "note"]]).rows()


def workbook(tmp_path, **sheets):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for index, row in enumerate(rows):
                page.write_row(index, 1, row)
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        *(CLEAN.replace(",", separator) for separator in [";", "\t", "|", ", "]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", ",\n", "\n\n", "\n  \n", "\n,,\n"]),
        CLEAN.replace("ok\n", "ok\r"),
        "Report, by sex,\n,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "Total,,2\n",
        CLEAN + "\nExported by HR on 2 January\n",
        CLEAN.replace("008", "id,Sex,Note\n008"),
        "x,id,x,SEX ,Note\n1,007,2,F,ok\n1,008,2,M,fine",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert rows_of(saved(tmp_path, text)) == ROWS


def test_every_format_gives_the_same_rows(tmp_path):
    frame = pl.DataFrame(ROWS, schema=["id", "Sex", "Note"], orient="row")
    frame.write_parquet(tmp_path / "a [1].parquet")
    sources = [
        frame,
        frame.lazy(),
        pd.DataFrame(ROWS, columns=frame.columns).set_index("id"),
        tmp_path / "a [1].parquet",
        saved(tmp_path, frame.write_ndjson(), "a.jsonl"),
        saved(tmp_path, gzip.compress(frame.write_ndjson().encode()), "a.jsonl.gz"),
        saved(tmp_path, gzip.compress(CLEAN.encode()), "a.CSV.GZ"),
        workbook(tmp_path, Notes=[["Read me"]], Empty=[], Data=[[], [], ["Title"], [], frame.columns, *ROWS]),
    ]
    for index, source in enumerate(sources):
        assert rows_of(source) == ROWS
        table = read_table(source, ["sex"])
        assert rows_of(write_table(table.batches(), tmp_path / f"copy{index}", table)) == ROWS


def test_quoted_cells_survive_block_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(textfiles, "_BLOCK", 50)
    frame = pl.DataFrame({"id": list(map(str, range(200))), "text": ['One,\r\n"two"\n\nthree'] * 200})
    table = read_table(saved(tmp_path, frame.write_csv()), ["text"])
    assert len(list(table.batches())) > 20
    assert table.read().equals(frame)


@pytest.mark.parametrize("second", ["fine", '6" wide'])
def test_a_bare_inch_mark_swallows_no_rows(tmp_path, second):
    text = f'id,Sex,Note\n1,F,5" tall\n2,M,ok\n3,M,{second}\n4,F,ok\n'
    assert [row[2] for row in rows_of(saved(tmp_path, text))] == ['5" tall', "ok", second, "ok"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("", "a.jsonl", "is empty"),
        ("id,Sex,Note\n", "a.csv", "no rows"),
        ("id,Gender,Note\n1,F,x\n", "a.csv", "no column 'sex'.*'Gender'"),
        ("id,Sex,Sex,Note\n1,F,M,x\n", "a.csv", "2 columns called"),
        (CLEAN + "009,F,good, really\n", "a.csv", "line 4: it has 4 cells"),
        (CLEAN + '009,F,"open\n010,M,x\n', "a.csv", "line 4"),
        (CLEAN.encode() + b"9,F,\x81\n", "a.csv", "--encoding"),
        (CLEAN.encode("utf-16-le"), "a.csv", "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "a.csv.gz", "gzip"),
        (CLEAN, "a.xlsx", "workbook"),
        (CLEAN, "a.parquet", "Parquet"),
        ('{"id": 1}\n{"id":', "a.jsonl", "line 2"),
        pytest.param(CLEAN + "9,F," + "x" * (limits.CELL_LENGTH + 1), "a.csv", "limit", id="long cell"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, name, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(tmp_path, content, name))


def test_a_gzip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks past the limit"):
        rows_of(saved(tmp_path, gzip.compress((CLEAN + "1,F,x\n" * 8_000_000).encode()), "a.csv.gz"))


def test_a_workbook_with_two_likely_sheets_asks(tmp_path):
    header = ["id", "Sex", "Note"]
    path = workbook(tmp_path, A=[header, ROWS[0]], B=[header, ROWS[1]])
    with pytest.raises(InputError, match="--sheet"):
        rows_of(path)
    assert rows_of(path, sheet="b") == ROWS[1:]


def test_a_written_workbook_keeps_types_and_holds_no_formula(tmp_path):
    row = (7, datetime.date(2026, 3, 1), 0.5)
    table = read_table(workbook(tmp_path, A=[["id", "day", "share"], row]))
    path = write_table(table.read().with_columns(a=pl.lit("=1+1"), b=pl.lit("{=1+1}")), tmp_path / "new", table)
    assert read_table(path).read().rows() == [(*row, "=1+1", "{=1+1}")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_copy_is_saved_as_its_original_was(tmp_path, encoding):
    path = saved(tmp_path, 'id;x;x;Note\r\n007;1,5;;"é;\nè"\r\n'.encode(encoding))
    table = read_table(path, ["note"])
    assert write_table(table.batches(), tmp_path / "copy", table).read_bytes() == path.read_bytes()
    with pytest.raises(InputError, match="which it reads"):
        write_table(table.batches(), tmp_path / "people", table)


def test_json_lines_as_python_writes_them(tmp_path):
    path = saved(tmp_path, '{"a": 1, "b": NaN}\n\n{"b": 2.5, "c": "x"}\n', "a.jsonl")
    assert read_table(path).read().rows() == [(1, None, None), (None, 2.5, "x")]


def test_a_stray_cell_far_away_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["id", "Sex", "Note"])
        page.write("XFD1048576", "x")
    with pytest.raises(InputError, match="reaches XFD1048576"):
        rows_of(tmp_path / "a.xlsx")


def test_a_pandas_frame_keeps_its_values_and_types():
    columns = {"id": [2**60 + 1, None], "on": [True, None], "day": [datetime.date(2026, 1, 31), None]}
    frame = pd.DataFrame(columns, dtype=object).astype({"id": "Int64", "on": "boolean"})
    assert read_table(frame).read().to_dict(as_series=False) == columns
