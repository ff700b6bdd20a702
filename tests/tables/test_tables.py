import gzip
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from causaldask.errors import InputError
from causaldask.io.series import Span
from causaldask.io.tables import text
from tests.io.support import assert_reads, assert_refused, frame, noise, opened, says, values

DATA = frame()
PLAIN = DATA.to_csv()
HEADER, BODY = PLAIN.split("\n", 1)
UNDATED = DATA.reset_index(drop=True)


FORMS = {
    "plain": PLAIN,
    "tabs": DATA.to_csv(sep="\t"),
    "pipes": DATA.to_csv(sep="|"),
    "spaces": DATA.reset_index().to_string(index=False),
    "european": "Station 12, means\n\n"
    + DATA.assign(ok="yes").to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "tabs and decimal commas": DATA.to_csv(sep="\t", decimal=","),
    "spaces and decimal commas": DATA.to_csv(sep=" ", decimal=","),
    "quoted decimal commas": DATA.to_csv(decimal=","),
    "all quoted": DATA.to_csv(quoting=1),
    "space after commas": PLAIN.replace(",", ", "),
    "windows": ("\ufeff" + PLAIN.replace("\n", "\r\n")),
    "old mac": PLAIN.replace("\n", "\r"),
    "utf-16": DATA.to_csv(sep="\t").encode("utf-16"),
    "padded title": "Monthly means,,,\n2020,,,\n,,,\n" + PLAIN,
    "separator hint": "sep=;\n" + DATA.to_csv(sep=";"),
    "units": f"{HEADER}\n,degC,m/s,mm\n{BODY}",
    "commented header": f"# made by hand\n# {HEADER}\n{BODY}",
    "empty rows": PLAIN.replace("\n1971-01", "\n\n,,,\n1971-01") + ",,,\n\n",
    "comment among rows": PLAIN.replace("\n1971-01", "\n# moved, 3 km\n1971-01"),
    "repeated header": PLAIN.replace("\n1971-01", f"\n{HEADER}\n1971-01"),
    "footer": PLAIN + "Mean,0.1,0.2,0.3\n\nSource: survey of 2020\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "row numbers": DATA.reset_index().to_csv(),
    "row names as R writes them": "sst,wind,rain\n" + BODY,
    "accountants' minus": DATA.map(lambda v: f"({-v})" if v < 0 else v).to_csv(),
    "a remark after the names": PLAIN.replace("rain", "rain, gaps are written as -999"),
    "spaces and a remark": DATA.to_csv(sep=" ").replace("rain", "rain  (missing = -999)"),
    "tabs in the header alone": HEADER.replace(",", "\t") + "\n" + BODY,
    "row names between spaces": "sst wind rain\n" + BODY.replace(",", " "),
    "typeset minus": PLAIN.replace(",-", ",\u2212"),
    "year and month": DATA.assign(Year=DATA.index.year, Month=DATA.index.month).to_csv(index=False),
    "a spreadsheet's days": DATA.set_axis((DATA.index - pd.Timestamp("1899-12-30")).days).to_csv(),
    "wide digits": PLAIN.replace(".1", ".\uff11"),
    "the date again": DATA.assign(year=DATA.index.year, month=DATA.index.month).to_csv(),
    "long": DATA.reset_index().melt("time").to_csv(index=False),
    "month names": DATA.assign(year=DATA.index.year, month=DATA.index.strftime("%B")).to_csv(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it(form, saved):
    assert_reads(saved(FORMS[form]), DATA)


@pytest.mark.parametrize("freq", ["MS", "D"])
@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d.%m.%y", "%m/%d/%y", "%Y%m%d", "%d-%b-%Y", "%d-%b-%y",
     "%B %d, %Y", "%a, %d %b %Y", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S+02:00",
     "%m/%d/%Y %I:%M %p"],
)  # fmt: skip
def test_date_spellings(spelling, freq, saved):
    data = frame(400, freq, "1960-01-01")
    assert_reads(saved(data.to_csv(date_format=spelling)), data)


@pytest.mark.parametrize("spelling", ["%Y-%m", "%m/%Y", "%b-%y", "%B %Y", "%Y%m", "%Y.%m", "%YM%m"])
def test_month_spellings(spelling, saved):
    assert_reads(saved(DATA.to_csv(date_format=spelling)), DATA)


def test_time_in_several_columns(saved):
    data = frame(100, "h")
    time = data.index
    for columns in (
        {"Date": time.strftime("%d/%m/%Y"), "Time": time.strftime("%I:%M %p")},
        {"date": time.strftime("%Y-%m-%d"), "hour": time.hour},
        {"date": time.strftime("%Y%m%d").astype(int), "hour": time.hour},
        {"yr": time.year, "mo": time.month, "dy": time.day, "hr": time.hour},
        {"year": time.year, "doy": time.day_of_year, "hour": time.hour},
    ):
        assert_reads(saved(data.assign(**columns).to_csv(index=False)), data)
        assert_reads(data.assign(**columns).reset_index(drop=True), data)


def test_ambiguous_dates_and_numbers_are_refused_until_an_option_settles_them(saved):
    path = saved(DATA[:12].to_csv(date_format="%d/%m/%Y"))
    assert_refused(path, "01/01/1970", "--date-order")
    assert_reads(path, DATA[:12], date_order="dmy")
    path = saved("a\tb\n1,234\t2,500\n3,001\t4,750\n5,120\t1,000\n")
    assert_refused(path, "--decimal")
    assert values(opened(path, decimal="comma"))[0, 0] == 1.234
    assert values(opened(path, decimal="point"))[0, 0] == 1234


def test_thousands_separators(saved):
    large = (DATA * 1e4).round(1)
    grouped = large.map("{:,.1f}".format)
    assert_reads(saved(grouped.to_csv()), large)
    assert_reads(saved(grouped.to_csv(sep=";").translate(str.maketrans(",.", ".,"))), large)


@pytest.mark.parametrize("blank", ["", "NA", "#N/A", "n.a.", "--", "missing", "#DIV/0!", "inf", "-9999"])
def test_cells_without_a_value(blank, saved):
    gappy = DATA.mask(np.arange(360).reshape(-1, 3) % 50 == 0)
    assert_reads(saved(gappy.to_csv(na_rep=blank)), gappy)
    gappy = gappy[1:].reset_index(drop=True)
    assert_reads(saved(gappy.to_csv(na_rep=blank, index=False)), gappy)


def test_a_sensor_that_is_off_for_most_of_a_long_file(saved):
    data = frame(30_000, "h")
    data["wind"] = data.wind[12_000:15_000]
    assert_reads(saved(data.to_csv(na_rep="OFF")), data)


def test_accents_in_either_encoding(saved):
    data = DATA.rename(columns={"sst": "Température °C", "wind": "Böen"})
    for encoding in ("utf-8", "cp1252"):
        assert_reads(saved(data.to_csv().encode(encoding)), data)


def test_tables_without_time_keep_their_order(saved):
    assert_reads(saved(UNDATED.to_csv(index=False)), UNDATED)
    assert_reads(saved(UNDATED[::-1].to_csv()), UNDATED[::-1])
    assert_reads(
        saved(UNDATED.to_csv(index=False, header=False)), UNDATED.set_axis(["x0", "x1", "x2"], axis=1)
    )
    numbered = UNDATED.set_axis(["0", "1", "2"], axis=1)
    assert_reads(saved(numbered.to_csv(index=False)), numbered)
    for name in ("t", "day", "number", "run", "min"):
        assert_reads(UNDATED.rename(columns={"sst": name}), UNDATED.rename(columns={"sst": name}))


def test_unusual_headers(saved):
    levels = UNDATED.set_axis(["850", "500", "200"], axis=1)
    assert_reads(saved(levels.to_csv(index=False)), levels)
    assert_reads(saved(DATA.add_suffix("\n(K)").to_csv()), DATA.add_suffix(" (K)"))
    assert_reads(saved(DATA.T.to_csv()), DATA)
    quarters = frame(freq="QS")
    assert_reads(
        quarters.assign(year=quarters.index.year, quarter=quarters.index.quarter).reset_index(drop=True),
        quarters,
    )


def test_numbers_as_time(saved):
    data = UNDATED.set_axis(pd.Index(np.arange(120) / 3, name="t"))
    assert_reads(
        saved(data.drop(data.index[7])[::-1].to_csv()), data.mask(np.c_[np.arange(120) == 7].repeat(3, 1))
    )
    years = opened(UNDATED.set_axis(range(1900, 2020)), start=1950)
    assert (years.label(0, 0), years.rows_in("10Y")) == ("1950", 10)


def test_faults_are_named(saved, tmp_path):
    assert_refused(saved(PLAIN.replace("1974-12-01,", "1974-12-01,<")), "sst", "'<")
    assert_reads(tmp_path / "in.csv", DATA[["wind"]], variables="wind")
    assert_refused(saved(PLAIN.replace("1974-12-01", "1974-13-01")), "1974-13")
    assert_refused(saved(PLAIN.replace("1974-12-01,", "1974-12-01,1,")), "5 columns")
    assert_refused(saved(PLAIN.replace(".", ",")), "decimal", "semicolons")
    assert_reads(saved(PLAIN.replace(",", ";").replace(".", ",")), DATA)
    assert_reads(saved(PLAIN.replace("wind", "sst")), DATA.rename(columns={"wind": "sst_2"}))
    assert_refused(saved(PLAIN), "did you mean 'wind'", variables="wnd")
    assert_refused(saved(PLAIN), "no time column", time="when")
    assert_refused(saved(UNDATED.to_csv(index=False).replace("\n", "\nabout ", 1)), "'about ")
    assert_refused(saved(HEADER), "no rows")
    assert_refused(saved(b""), "empty")
    assert_refused(saved(b"PK\x03\x04\0\0\x08" * 50), "in.csv", "damaged")
    assert_refused(tmp_path / "other.csv", "no file")
    assert_refused(str(tmp_path / "*.nc"), "no file matches")


def test_year_by_month_tables(saved):
    sst = DATA[["sst"]].abs()
    rows = "".join(
        f" {1970 + i} " + " ".join(f"{v:8.4f}" for v in row) + "\n"
        for i, row in enumerate(sst.to_numpy().reshape(-1, 12))
    )
    assert_reads(saved(f"  1970  1979\n{rows}  -9.90\n An index, 5N-5S\n", "sst.data"), sst)
    flag = sst.iloc[3, 0]
    assert_reads(saved(f"  1970  1979\n{rows}  {flag}\n", "sst.data"), sst.mask(sst == flag))
    assert_reads(saved(f"# lon :: 160 180\n# sst [K] Surface temperature\n{rows}", "iera5.dat"), sst)
    header = "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Annual\n"
    assert_reads(saved(header + rows.replace("\n", " 0.5\n"), "sst.txt"), sst)
    listing = "".join(f"{time.year} {time.month:3} {value}\n" for time, value in sst.sst.items())
    assert_reads(saved(listing, "sst.txt"), sst)


def test_members_in_a_column(saved):
    runs = pd.concat([DATA[:60].assign(trial="a"), (DATA[:50] + 1).assign(trial="b")]).sort_index()
    for data in (
        runs,
        saved(runs.to_csv()),
        runs.set_index("trial", append=True),
        runs.sort_values("trial", kind="stable").reset_index(drop=True),
    ):
        series = opened(data)
        assert series.lengths == (60, 50)
        np.testing.assert_allclose(values(series, 1), DATA[:50] + 1)
    assert_refused(runs.rename(columns={"trial": "site"}), "--member")
    assert opened(runs.rename(columns={"trial": "site"}), member="site").lengths == (60, 50)


def test_a_large_file_is_read_in_blocks_and_not_kept(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4000)
    data = frame(5000, "h")
    path = saved(data.to_csv(date_format="%d.%m.%Y %H:%M"))
    series = assert_reads(path, data)
    np.testing.assert_array_equal(series.read(Span(0, 1234, 2345)), data[1234:2345])
    assert len(pickle.dumps(series)) < 5000
    path.write_text(PLAIN)
    with pytest.raises(InputError, match="changed"):
        series.read(Span(0, 0, 9))


def test_the_first_block_settles_what_numbers_mean(saved, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4000)
    data = frame(3000, "h").set_axis(pd.RangeIndex(3000, name="time"))
    assert assert_reads(saved(data.to_csv()), data).label(0, 1950) == "1950"


def test_compressed_text_and_parquet(saved, tmp_path):
    assert_reads(saved(gzip.compress(PLAIN.encode()), "in.csv.gz"), DATA)
    DATA.assign(note="fine").to_parquet(tmp_path / "in.parquet", row_group_size=25)
    assert says(assert_reads(tmp_path / "in.parquet", DATA), "skipped, not numbers: note")
    assert_refused(saved((tmp_path / "in.parquet").read_bytes()[:-99], "cut.parquet"), "cut.parquet")


def test_frames_of_any_type():
    assert_reads(DATA.to_period(), DATA)
    assert_reads(DATA.astype({"sst": "Float64", "wind": object, "rain": "float32"}), DATA)
    assert_reads(DATA.set_axis(DATA.index.date), DATA)
    assert_reads((DATA * 100).astype(int), (DATA * 100).astype(int))
    assert_reads(DATA.reset_index().to_dict("list"), DATA)


def test_arrays_are_copied_and_checked():
    array = noise(50, 3)
    values(opened(array))[:] = 0
    assert opened(array).names == ("x0", "x1", "x2")
    assert (values(opened(array)) == noise(50, 3)).all()
    assert np.isnan(values(opened(np.ma.masked_less(array, 0)))).sum() == (array < 0).sum()
    assert_refused(array.T, "3 rows", "transpose")
    assert_refused(np.zeros((9, 9, 9)), "(9, 9, 9)")
    assert_refused(None, "NoneType")


def test_a_small_file_loads_no_large_library(saved):
    script = "import sys, causaldask.io.opening as s; s.open_series(sys.argv[1]); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", script, saved(PLAIN)], capture_output=True, text=True, check=True
    )
    assert not {"zarr", "dask.array", "scipy", "netCDF4"} & set(run.stdout.split())


@pytest.mark.parametrize("header", ["Details,Values\ndate,sst\n", "date,sst\nUTC,degC\n"])
def test_of_two_full_header_lines_the_one_that_names_the_date_wins(header, tmp_path):
    table = frame()[["sst"]]
    (tmp_path / "in.csv").write_text(header + table.to_csv(header=False))
    assert_reads(tmp_path / "in.csv", table)


def test_spaces_around_a_name_in_a_long_table_make_no_new_variable(saved):
    long = DATA.reset_index().melt("time", var_name="station")
    long.loc[::7, "station"] = " " + long["station"] + " "
    assert_reads(saved(long.to_csv(index=False)), DATA)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("names", [["a\u2013b", "€", "x"], ["µg/m³", "débit", "Höhe"], ["Niño 3", "°C", "‰"]])
def test_names_in_a_table_too_short_to_have_a_language(saved, names, encoding):
    data = DATA[:5].set_axis(names, axis=1)
    assert_reads(saved(data.to_csv(sep="\t").encode(encoding)), data)
