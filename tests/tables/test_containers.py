"""Workbooks, archives, compressed text and NumPy files; and the account of what was passed over."""

import bz2
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from causaldask.io.tables import text
from causaldask.io.tables.opening import read_cells
from tests.io.support import assert_reads, assert_refused, frame, opened, says
from tests.tables.archives import zipped

DATA = frame()
PLAIN = DATA.to_csv()
NAMELESS = DATA.reset_index(drop=True).set_axis(["x0", "x1", "x2"], axis=1)


def workbook(**sheets):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, startrow=2, startcol=1)
    return content.getvalue()


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def test_sheets_are_joined_or_chosen(saved):
    assert_reads(saved(workbook(early=DATA[:60], late=DATA[60:]), "in.xlsx"), DATA)
    path = saved(workbook(sea=DATA[["sst"]], air=DATA[["wind", "rain"]], few=DATA[:5] + 1), "in.xlsx")
    assert says(assert_reads(path, DATA), "a lesser table (--table chooses one): few")
    assert_reads(path, DATA[:5] + 1, table="few")
    assert_refused(path, "did you mean 'sea'", table="see")


def test_merged_cells_over_a_header(saved):
    table = pd.concat({"east": DATA, "west": DATA[::-1].set_axis(DATA.index)}, axis=1)
    assert_reads(saved(workbook(both=table), "in.xlsx"), table.set_axis(table.columns.map("_".join), axis=1))


def test_an_archive(saved):
    assert_reads(
        saved(zipped({"a/1.csv": DATA[:115].to_csv(), "a/2.csv": DATA[115:].to_csv()}), "in.zip"), DATA
    )
    assert_reads(
        saved(zipped({"in.txt": PLAIN.encode("utf-16"), "__MACOSX/._in.txt": b"\0\5"}), "in.zip"), DATA
    )
    path = saved(zipped({"licence.txt": "Words. " * 2000, "in.csv": PLAIN}), "in.zip")
    assert_reads(path, DATA)
    path = saved(zipped({"flawed.csv": PLAIN.replace("1974-12", "1974-13") * 2, "in.csv": PLAIN}), "in.zip")
    assert_refused(path, "in.zip/flawed.csv", "--table")
    assert_reads(path, DATA, table="in.csv")
    assert_refused(saved(zipped({"in.npy": npy(NAMELESS)}), "in.zip"), "unzip")
    assert_reads(saved(npy(NAMELESS), "in.npy"), NAMELESS)


def test_a_workbook_of_another_kind_says_what_to_do(saved):
    assert_refused(saved(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old.xls"), "old.xls", ".xlsx")
    assert_refused(saved(zipped({"[Content_Types].xml": "<Types/>"}), "letter.docx"), "no workbook")


def test_numpy_files(saved):
    assert_reads(saved(npy(DATA.to_records()), "in.npy"), DATA)
    assert_reads(saved(npy(DATA.sst), "sst.npy"), DATA[["sst"]].reset_index(drop=True))
    assert_refused(saved(npy(NAMELESS.T), "in.npy"), "(3, 120)", "transpose")
    assert_refused(saved(npy(np.array([{}, {}])), "in.npy"), "Python objects")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.csv.gz", gzip.compress(PLAIN.encode())),
        ("cut.csv.bz2", bz2.compress(PLAIN.encode())),
        ("cut.zip", zipped({"in.csv": PLAIN})),
        ("cut.xlsx", workbook(one=DATA)),
        ("cut.npy", npy(NAMELESS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("lost", [4, 500])
def test_a_file_that_is_cut_short_is_named(name, content, lost, saved):
    assert_refused(saved(content[:-lost], name), name, "cut short")


def test_large_compressed_text_is_read_in_blocks(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4000)
    data = frame(3000, "h")
    assert_reads(saved(gzip.compress(data.to_csv().encode("utf-16")), "in.csv.gz"), data)


def test_all_that_is_passed_over_is_in_the_account(saved):
    lines = DATA.assign(note="fine").to_csv().splitlines()
    lines[9] = "," + lines[9].partition(",")[2]
    lines[20] = lines[20].replace(f",{DATA.wind.iloc[19]},", ",frozen,")
    lines[30] = lines[30].replace(",fine", "*,fine")
    lines.insert(50, "The mast was moved")
    account = "\n".join(opened(saved("\n".join(["A title", *lines, "Mean,1,2,3"]))).account)
    for words in ("1 line above", "1 line below", "1 row without a time stamp", "1 row of text", "'frozen'"):
        assert words in account
    assert "not numbers: note" in account
    assert "marks after numbers: rain" in account


def test_blanks_in_aligned_columns_keep_their_place_and_other_short_rows_are_refused(saved):
    gappy = DATA.assign(wind=DATA.wind.mask(np.arange(120) % 9 == 0))
    assert_reads(saved(gappy.reset_index().to_string(index=False, na_rep="")), gappy)
    assert_refused(saved(gappy.to_csv(sep=" ")), "3 columns where the others have 4")


def test_the_cells_of_a_small_table_of_text(saved):
    rows = [["cause", "effect"], ["Niño 3", "rain"]]
    assert read_cells(str(saved("# known\ncause;effect\n\nNiño 3; rain\n".encode("cp1252")))) == rows
    assert (
        read_cells(str(saved("a,b,c\nKöln,Bad Tölz,\u22120.52\nwind,Köln,0.31\nwind,Bad Tölz,0.2\n")))[1][0]
        == "Köln"
    )
    pd.DataFrame(rows).to_excel(path := saved(b"", "links.xlsx"), header=False, index=False)
    assert read_cells(str(path)) == rows
