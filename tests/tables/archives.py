"""Made-up numbers in the shapes that public archives and loggers write.

Each case returns the file's content, and the frame that it should be read as. A column of that frame called
"?" may have any name.
"""

# ruff: noqa: E501  (a header is clearest on one line)
import io
import zipfile

import numpy as np
import pandas as pd

from tests.io.support import noise

CASES = {}
MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]


def case(filename):
    def register(write):
        CASES[write.__name__] = filename, write
        return write

    return register


def made(names, freq="MS", start="1981-01-01", rows=360, mean=0.0, scale=1.0, digits=2):
    names = names.split(",")
    values = noise(rows, len(names), 0.7, seed=rows + len(names)) * scale + mean
    return pd.DataFrame(values.round(digits) + 0.0, pd.date_range(start, periods=rows, freq=freq), names)


def lines(data, form):
    """A line for each row, from a format in which {t} is its time and {0}, {1}, ... are its values."""
    return "".join(form.format(*row, t=t) + "\n" for t, *row in data.itertuples())


def gaps(data, column, every=17):
    return data.assign(**{column: data[column].mask(np.arange(len(data)) % every == 5)})


def cycle(data, size=1.2):
    return (26 + size * np.sin(data.index.month.to_numpy() * np.pi / 6)).round(2)


def by_year(data, cell, year="{:5}", end=""):
    rows = data.iloc[:, 0].groupby(data.index.year)
    return "".join(year.format(y) + "".join(map(cell.format, row)) + end + "\n" for y, row in rows)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@case("oni.ascii.txt")
def cpc_seasons_with_totals():
    data = made("ANOM", scale=0.5)
    total = data.ANOM + cycle(data, 0.6) + (data.index.year - 1981) // 5 * 0.06
    table = data.assign(total=total, season=SEASONS * 30)
    return " SEAS  YR   TOTAL   ANOM\n" + lines(table, "  {2} {t:%Y} {1:6.2f} {0:6.2f}"), data


@case("sstoi.indices")
def cpc_four_regions():
    data = made("NINO1+2_ANOM,NINO3_ANOM,NINO4_ANOM,NINO3.4_ANOM", scale=0.6)
    table = pd.concat([data, data.add(cycle(data), axis=0)], axis=1)
    form = "{t:%Y} {t.month:3}" + "".join(f"{{{i + 4}:8.2f}}{{{i}:8.2f}}" for i in range(4))
    return "YR   MON  NINO1+2   ANOM   NINO3    ANOM   NINO4    ANOM NINO3.4    ANOM\n" + lines(
        table, form
    ), data


@case("wksst.for")
def cpc_weeks_with_glued_anomalies():
    data = made("Nino3_SSTA,Nino4_SSTA", "7D", "1990-01-03", 500, digits=1)
    smooth = 26 + np.sin(data.index.day_of_year.to_numpy() / 58.1)
    table = pd.concat([data, data.add(smooth, axis=0)], axis=1)
    top = " Weekly data start in the week centred on 3Jan1990\n\n                Nino3        Nino4\n"
    body = lines(table, " {t:%d%b%Y}     {2:4.1f}{0:4.1f}     {3:4.1f}{1:4.1f}").upper()
    return top + " Week          SST SSTA     SST SSTA\n" + body, data


@case("nao.table")
def cpc_year_table_that_stops_in_may():
    data = made("nao", rows=353, digits=4)
    top = "      " + "".join(f"{month.title():>9}" for month in MONTHS) + "\n"
    return top + by_year(data, "{:9.4f}"), data.reindex(pd.date_range("1981", periods=360, freq="MS"))


@case("ao.ascii")
def cpc_daily_index_without_header():
    data = gaps(made("ao", "D", rows=900, digits=3), "ao", 200)
    return lines(data.fillna(-99), "{t:%Y}{t.month:3}{t.day:3}{0:7.3f}"), data


@case("mei.data")
def psl_index_with_footer():
    data = made("mei")
    data.iloc[-4:] = np.nan
    footer = "  -999.00\n Multivariate index, version 2\n Row values are 2 month seasons (YEAR DJ JF FM)\n"
    return "1981     2010\n" + by_year(data.fillna(-999), "{:9.2f}") + footer, data


@case("mei.txt")
def psl_two_month_seasons():
    data = made("mei", digits=3)
    names = "\t".join(a + b for a, b in zip(MONTHS[-1:] + MONTHS, MONTHS, strict=False))
    return f"Bimonthly values\n\nYEAR\t{names}\n" + by_year(data, "\t{}", "{}"), data


@case("nino.csv")
def psl_csv_with_a_remark():
    data = gaps(made("?"), "?")
    top = "Date, Nino Anom 3.4 Index  using SST from CPC  missing value -99.99 https://example.org/data/\n"
    return top + lines(data.fillna(-99.99), "{t:%Y-%m-%d},{0:9.3f}"), data


@case("41001h.txt")
def ndbc_history():
    data = made("WSPD,PRES,ATMP", "h", "2019-01-01 00:50", 900, np.array([8, 1015, 18]), digits=1)
    data = gaps(gaps(data, "WSPD"), "ATMP", 23).assign(
        VIS=gaps(made("VIS", "h", "2019-01-01 00:50", 900, 9, digits=1), "VIS", 6).VIS
    )
    top = "#YY  MM DD hh mm WSPD   PRES  ATMP  VIS\n#yr  mo dy hr mn m/s     hPa  degC  nmi\n"
    table = data.fillna({"WSPD": 99, "ATMP": 999, "VIS": 99})
    return top + lines(table, "{t:%Y %m %d %H %M} {0:4.1f} {1:6.1f} {2:5.1f} {3:4.1f}"), data


@case("41001.txt")
def ndbc_latest_first():
    data = made("WSPD,WVHT,PRES", "10min", "2024-03-01", 900, np.array([8, 6, 1015]), digits=1)
    data["WVHT"] = data.WVHT.where(data.index.minute == 40)
    top = "#YY  MM DD hh mm WSPD  WVHT   PRES\n#yr  mo dy hr mn m/s      m    hPa\n"
    return top + lines(data[::-1], "{t:%Y %m %d %H %M} {0:4.1f} {1:5.1f} {2:6.1f}").replace(
        "nan", " MM"
    ), data


@case("41001h1995.txt")
def ndbc_two_digit_years():
    data = made("WSPD,BAR", "h", "1995-01-01", 900, np.array([8, 1015]), digits=1)
    return "YY MM DD hh WSPD BAR\n" + lines(data, "{t:%y %m %d %H} {0:4.1f} {1:6.1f}"), data


@case("ghcn.csv")
def ghcn_with_attributes():
    data = made("PRCP,TMAX", "D", rows=800, mean=np.array([0, 150]), scale=40, digits=0).clip(0)
    top = '"STATION","DATE","LATITUDE","LONGITUDE","ELEVATION","NAME","PRCP","PRCP_ATTRIBUTES","TMAX","TMAX_ATTRIBUTES"\n'
    form = '"XX000012345","{t:%Y-%m-%d}","40.77","-73.96","42.7","A PARK, NY US","{0:5.0f}",",,0,2400","{1:5.0f}",",,0"'
    return top + lines(data, form), data


@case("XX000012345.csv")
def ghcn_by_station():
    data = made("TMAX,TMIN", "D", rows=500, mean=np.array([150, 40]), scale=30, digits=0)
    form = "XX000012345,{t:%Y%m%d},TMAX,{0:.0f},,,7,0700\nXX000012345,{t:%Y%m%d},TMIN,{1:.0f},,,7,0700"
    return lines(data, form), data


@case("cag.csv")
def ncei_value_and_anomaly():
    data = made("Anomaly", digits=1, scale=2)
    top = "A State Average Temperature\nUnits: Degrees Fahrenheit\nBase Period: 1901-2000\nMissing: -99\nDate,Value,Anomaly\n"
    return top + lines(data.assign(value=data.Anomaly + cycle(data, 20)), "{t:%Y%m},{1:.1f},{0}"), data


@case("crn.txt")
def uscrn_without_header():
    data = made("?,?", "h", "2020-01-01 01:00", 700, 9, digits=1)
    table = data.assign(local=data.index - pd.Timedelta("6h"))
    return lines(table, "53131 {t:%Y%m%d %H%M} {2:%Y%m%d %H%M} 2.623 -111.17 32.24 {0:7.1f} {1:7.1f}"), data


def _carbon():
    data = made("deseasonalized", scale=0.2, mean=340)
    data["deseasonalized"] = (data.deseasonalized + np.arange(360) / 7).round(2)
    random = np.random.default_rng(0)
    return data, data.assign(
        average=data.deseasonalized + cycle(data, 3) - 26,
        year=data.index.year + (data.index.month - 0.5) / 12,
        days=random.integers(20, 32, 360),
        spread=random.random(360),
        error=random.random(360) / 4,
    )


@case("co2_mm.csv")
def gml_monthly():
    data, table = _carbon()
    top = "# Terms of use, in prose.\n#\nyear,month,decimal date,average,deseasonalized,ndays,sdev,unc\n"
    return top + lines(table, "{t:%Y},{t.month},{2:.4f},{1:.2f},{0},{3},{4:.2f},{5:.2f}"), data


@case("co2_mm.txt")
def gml_header_on_two_lines():
    data, table = _carbon()
    top = "# Terms of use, in prose.\n#\n"
    top += "#            decimal     monthly    de-season  #days  st.dev  unc. of\n"
    top += "#             date       average     alized          of days  mon mean\n"
    form = "{t.year:5}{t.month:5}{2:12.4f}{1:12.2f}{0:12.2f}{3:7}{4:8.2f}{5:8.2f}"
    return top + lines(table, form), data.set_axis(["?"], axis=1)


@case("rmm.txt")
def bom_mjo():
    data = made("RMM1,RMM2", "D", rows=800, digits=5)
    data.iloc[100:130] = np.nan
    top = " Values up to real time. For the last few days, analyses are used\n"
    top += " year, month, day, RMM1, RMM2.  Missing Value= 1.E36 or 999\n"
    body = lines(data, "{t.year:12}{t.month:12}{t.day:12}{0:16}{1:16}  Final_value:__OLR_&_winds")
    return top + body.replace("           nan", "9.99999962E+35"), data


@case("IDCJAC0009.zip")
def bom_rain_in_an_archive():
    name = "Rainfall amount (millimetres)"
    data = made(name, "D", rows=800, scale=5, digits=1).clip(0)
    top = f"Product code,Bureau of Meteorology station number,Year,Month,Day,{name},"
    top += "Period over which rainfall was measured (days),Quality\n"
    table = data.assign(period=np.where(data[name] > 0, "1", ""))
    text = top + lines(table, "IDCJAC0009,066062,{t:%Y,%m,%d},{0},{1},Y")
    return zipped(
        {"Data.csv": text, "Note.txt": "Notes on the data\n\nCreated on 3 Jan 2020\nStation 66062\n"}
    ), data


@case("tmax.csv")
def bom_year_table_with_codes():
    data = gaps(made("tmax", mean=22, digits=1), "tmax")
    top = "Product code,Station Number,Year," + ",".join(MONTHS).title() + ",Annual\n"
    return top + by_year(data, ",{}", "IDCJAC0002,066062,{}", ",22.1").replace("nan", "null"), data


@case("stundenwerte.zip")
def dwd_hours_in_an_archive():
    data = gaps(made("TT_TU,RF_TU", "h", rows=900, mean=np.array([9, 70]), scale=3, digits=1), "RF_TU")
    table = data.fillna(-999).assign(level=np.repeat([3, 7, 10], 300))
    text = "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor\n" + lines(
        table, "        433;{t:%Y%m%d%H};{2:5};{0:6};{1:6};eor"
    )
    places = "Stations_id;Stationshoehe;Geogr.Breite;von_datum;bis_datum;Stationsname\n"
    places += "433;48.0;52.46;19480101;19700630;Tempelhof\n433;50.0;52.47;19700701;        ;Tempelhof\n"
    return zipped(
        {"Metadaten_Geographie.txt": places, "Metadaten.html": "<p>Höhe 48</p>", "produkt.txt": text}
    ), data


@case("produkt_monat.txt")
def dwd_months_from_and_to():
    data = made("MO_TT,MO_RR", mean=np.array([9, 50]))
    table = data.assign(end=data.index + pd.offsets.MonthEnd())
    top = "STATIONS_ID;MESS_DATUM_BEGINN;MESS_DATUM_ENDE;QN_4;MO_TT;MO_RR;eor\n"
    return top + lines(table, "  433;{t:%Y%m%d};{2:%Y%m%d};    5;{0:8};{1:8};eor"), data


@case("regional.txt")
def dwd_regions():
    data = made("Bayern,Hessen,Deutschland", "YS", "1881", 140, 8)
    top = "Zeitreihen fuer Gebietsmittel, erstellt am: 20240102\nJahr;Jahr;Bayern;Hessen;Deutschland;\n"
    return top + lines(data, "{t:%Y};year;{0:9};{1:9};{2:9};"), data


@case("AMF_BASE.csv")
def ameriflux():
    data = gaps(made("TA_1_1_1,FC,LE", "30min", rows=900, scale=np.array([2, 5, 80])), "FC", 3)
    table = data.fillna(-9999).assign(
        end=data.index + pd.Timedelta("30min"), test=np.arange(900) ** 2 % 7 % 3
    )
    top = "# Site: XX-Abc,,,,,\n# Version: 3-5,,,,,\nTIMESTAMP_START,TIMESTAMP_END,TA_1_1_1,FC,FC_SSITC_TEST,LE\n"
    return top + lines(table, "{t:%Y%m%d%H%M},{3:%Y%m%d%H%M},{0},{1:g},{4},{2}"), data


@case("FLX_DD.csv")
def fluxnet_days():
    data = made("TA_F,NEE_VUT_REF", "D", rows=700)
    share = np.random.default_rng(0).random((700, 5)).round(3)
    extra = ["TA_F_QC", "NEE_VUT_REF_QC", "NEE_VUT_REF_RANDUNC", "NEE_VUT_REF_JOINTUNC", "TA_F_SD"]
    table = data.join(pd.DataFrame(share, data.index, extra))
    return table.rename_axis("TIMESTAMP").to_csv(date_format="%Y%m%d"), data


@case("tharandt.txt")
def flux_day_of_year_and_half_hours():
    data = made("NEE,Tair", "30min", "1998-01-01 00:30", 900)
    table = data.assign(hour=data.index.hour + data.index.minute / 60)
    top = "Year\tDoY\tHour\tNEE\tTair\n-\t-\t-\tumolm-2s-1\tdegC\n"
    return top + lines(table, "{t:%Y}\t{t.day_of_year}\t{2:g}\t{0}\t{1}"), data


@case("dv.rdb")
def usgs_days():
    data = gaps(made("149_00060_00003", "D", rows=700, mean=900, scale=90, digits=0), "149_00060_00003")
    top = "# A survey\n# retrieved: 2024-01-02 10:11:12 EST\n#\n"
    top += "agency_cd\tsite_no\tdatetime\t149_00060_00003\t149_00060_00003_cd\n5s\t15s\t20d\t14n\t10s\n"
    return top + lines(data, "USGS\t01646500\t{t:%Y-%m-%d}\t{0:.0f}\tA").replace("nan", "Ice"), data


@case("uv.rdb")
def usgs_local_quarter_hours():
    data = made("69_00065", "15min", "2022-10-30", 1500, 5)
    table = data.tz_localize("Etc/GMT+5").tz_convert("America/New_York")
    top = "agency_cd\tsite_no\tdatetime\ttz_cd\t69_00065\t69_00065_cd\n5s\t15s\t20d\t6s\t14n\t10s\n"
    return top + lines(table, "USGS\t01646500\t{t:%Y-%m-%d %H:%M}\t{t:%Z}\t{0}\tP"), data


@case("camels.txt")
def usgs_gauge_without_header():
    data = gaps(made("camels", "D", rows=700, mean=500, scale=50), "camels")
    return lines(data.fillna(-999), "01013500 {t:%Y %m %d} {0:8.2f} A"), data


@case("etmgeg.txt")
def knmi_days():
    data = gaps(made("FG,TG,PG", "D", rows=700, mean=np.array([50, 90, 10150]), scale=9, digits=0), "FG")
    top = "BRON: EEN INSTITUUT\n\nYYYYMMDD  = Datum (YYYY=jaar MM=maand DD=dag)\nFG        = Wind (in 0.1 m/s), gemiddeld\n\n"
    top += "# STN,YYYYMMDD,   FG,   TG,   PG\n\n"
    return top + lines(data, "  260,{t:%Y%m%d},{0:5.0f},{1:5.0f},{2:5.0f}").replace("nan", "   "), data


@case("uurgeg.txt")
def knmi_hours_to_24():
    data = made("T,P", "h", "2011-01-01 01:00", 720, np.array([90, 10150]), 9, 0)
    table = data.set_axis(data.index - pd.Timedelta("1h")).assign(hour=np.arange(720) % 24 + 1)
    return "# STN,YYYYMMDD,   HH,    T,    P\n#\n" + lines(
        table, "  260,{t:%Y%m%d},{2:5},{0:5.0f},{1:5.0f}"
    ), data


@case("TG_STAID.txt")
def ecad_days():
    data = gaps(made("TG", "D", rows=700, mean=90, scale=30, digits=0), "TG")
    table = data.fillna(-9999).assign(quality=data.TG.isna() * 9)
    top = "A DATASET, file created on 22-07-2023\n\n01-06 SOUID: Source identifier\n\n STAID, SOUID,    DATE,   TG, Q_TG\n"
    return top + lines(table, "   162,100522,{t:%Y%m%d},{0:5.0f},{1:5}"), data


@case("oxforddata.txt")
def met_office_station():
    data = made("tmax,tmin,rain,sun", mean=np.array([14, 6, 60, 120]), digits=1)
    data.iloc[:200, 3] = np.nan
    top = "A Town\nLocation: 450900E 207200N, Lat 51.761 Lon -1.262, 63 metres amsl\nEstimated data is marked with a *.\n"
    top += "   yyyy  mm   tmax    tmin    rain     sun\n              degC    degC      mm   hours\n"
    rows = (
        lines(data, "   {t:%Y}{t.month:4}{0:7.1f} {1:7.1f} {2:7.1f} {3:7.1f}")
        .replace("nan", "---")
        .splitlines()
    )
    rows = [row[:18] + "*" + row[19:] if i % 40 == 0 else row for i, row in enumerate(rows)]
    rows[300:] = [row + "#" + "  Provisional" * (i > 50) for i, row in enumerate(rows[300:])]
    return top + "\n".join(rows) + "\n", data


@case("UK.txt")
def met_office_year_table_with_seasons():
    data = made("UK", rows=352, mean=9, digits=1)
    top = "Areal values\nMonthly, seasonal and annual\nLast updated 01-May-2010 09:21\n"
    top += (
        "year" + "".join(f"{name.lower():>7}" for name in [*MONTHS, "win", "spr", "sum", "aut", "ann"]) + "\n"
    )
    body = by_year(data[:348], "{:7.1f}", "{}", "   4.11   8.22  14.33   9.44   9.05")
    last = by_year(data[348:], "{:7.1f}", "{}", " " * 56 + "   3.95")
    return top + body + last, data.reindex(pd.date_range("1981", periods=360, freq="MS"))


@case("cet.dat")
def met_office_days_by_month():
    data = made("cet", "D", rows=1461, mean=95, scale=30, digits=0)
    table = (
        data.cet.groupby([data.index.year, data.index.day, data.index.month]).first().unstack(fill_value=-999)
    )
    return "".join(
        f"{y:5}{d:5}" + "".join(f"{v:5.0f}" for v in row) + "\n" for (y, d), *row in table.itertuples()
    ), data


@case("HadCRUT.csv")
def met_office_confidence_limits():
    data = made("Anomaly (deg C)", digits=4)
    table = data.assign(low=data.iloc[:, 0] - 0.1, high=data.iloc[:, 0] + 0.1)
    top = "Time,Anomaly (deg C),Lower confidence limit (2.5%),Upper confidence limit (97.5%)\n"
    return top + lines(table, "{t:%Y-%m},{0},{1:.4f},{2:.4f}"), data


@case("HadCRUT.txt")
def met_office_slashed_months():
    data = made("?,?", digits=3)
    return lines(data, "{t:%Y/%m}   {0:6.3f}   {1:6.3f}"), data


@case("GLB.csv")
def giss_table():
    data = made("GLB")
    data.iloc[-5:] = np.nan
    top = "Land-Ocean: Global Means\nYear," + ",".join(MONTHS).title() + ",J-D,D-N,DJF,MAM,JJA,SON\n"
    return top + by_year(data, ",{}", "{}", ",.1,***,-.2,.3,.1,.2").replace("nan", "***").replace(
        "0.", "."
    ), data


@case("API.zip")
def world_bank_archive():
    data = made("Aruba,Chile,Kenya,Nepal", "YS", "1960", 60, 50, 5)
    data.iloc[:8, 0] = np.nan
    top = '\ufeff"Data Source","Indicators",\n\n"Last Updated Date","2024-03-28",\n\n'
    top += '"Country Name","Country Code","Indicator Name","Indicator Code",' + "".join(
        f'"{t:%Y}",' for t in data.index
    )
    rows = "".join(
        f'\n"{name}","{name[:3].upper()}","Forest (% of land)","AG.LND",'
        + "".join(f'"{v}",' for v in data[name])
        for name in data
    )
    notes = (
        '"Country Code","Region","SpecialNotes",\n"ARU","Americas","Base year 2013",\n"CHI","Americas","",\n'
    )
    return zipped({"Metadata_Country.csv": notes, "API.csv": top + rows.replace("nan", "") + "\n"}), data


@case("databank.csv")
def world_bank_databank():
    data = gaps(made("Growth,Inflation,Trade", "YS", "1970", 50, 5), "Trade")
    top = "Country Name,Series Name,Series Code," + ",".join(f"{t:%Y} [YR{t:%Y}]" for t in data.index) + "\n"
    rows = "".join(f"Chile,{name},X.{name[0]}," + ",".join(map(str, data[name])) + "\n" for name in data)
    return top + rows.replace(
        "nan", ".."
    ) + ",,\n,,\nData from database: Indicators,,\nLast Updated: 03/28/2024,,\n", data


@case("pink.xlsx")
def world_bank_workbook():
    data = gaps(made("Crude oil,Coal,Cocoa", mean=40), "Coal")
    rows = [
        ["Commodity prices"],
        ["Updated on January 03, 2024"],
        [],
        [None, *data],
        [None, "($/bbl)", "($/mt)", "($/kg)"],
    ]
    rows += [[f"{t:%YM%m}", *("…" if v != v else v for v in row)] for t, *row in data.itertuples()]
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        pd.DataFrame([["Read me"], ["Prices are in dollars of 2010"]]).to_excel(
            book, sheet_name="About", header=False, index=False
        )
        pd.DataFrame(rows).to_excel(book, sheet_name="Monthly", header=False, index=False)
    return content.getvalue(), data


@case("wrf.csv")
def wrf_point():
    data = made("T2,PSFC", "h", rows=300, mean=np.array([285, 98000]))
    table = data.assign(minutes=np.arange(300) * 60.0)
    return "Times,XTIME,T2,PSFC\n" + lines(table, "{t:%Y-%m-%d_%H:%M:%S},{2},{0},{1}"), data


@case("CR1000.dat")
def logger_with_four_header_lines():
    data = gaps(made("AirTC_Avg,WS_ms_Avg,RH", "10min", rows=900, mean=np.array([12, 8, 60])), "RH")
    table = data.assign(record=np.arange(900) % 700 + 31, spread=np.random.default_rng(0).random(900))
    top = '"TOA5","Site","CR1000","1234","CR1000.Std.32","CPU:met.CR1","5678","Table10"\n'
    top += '"TIMESTAMP","RECORD","AirTC_Avg","WS_ms_Avg","WS_ms_Std","RH"\n"TS","RN","Deg C","meters/second","meters/second","%"\n'
    top += '"","","Avg","Avg","Std","Smp"\n'
    return top + lines(table, '"{t:%Y-%m-%d %H:%M:%S}",{3},{0},{1},{4:.3f},{2}').replace("nan", '"NAN"'), data


@case("CR10.dat")
def logger_arrays_without_header():
    data = gaps(made("?,?", "30min", "2003-12-25", 900, 12).set_axis(["a", "b"], axis=1), "b")
    table = data.fillna(-6999).assign(clock=data.index.hour * 100 + data.index.minute)
    return lines(table, "101,{t:%Y},{t.day_of_year},{2},{0},{1:g}"), data.set_axis(["?", "?"], axis=1)


@case("hobo.csv")
def logger_with_events():
    data = made("?,?", "15min", "2021-06-10", 900, np.array([18, 60])).set_axis(["a", "b"], axis=1)
    top = '"Plot Title: 2045"\n"#","Date Time, GMT-05:00","Temp, °C (LGR S/N: 2045)","RH, % (LGR S/N: 2045)","Stopped (LGR S/N: 2045)"\n'
    body = lines(data.assign(n=np.arange(900) + 1), "{2},{t:%m/%d/%y %I:%M:%S %p},{0},{1},")
    return top + body[:-1] + "Logged\n", data.set_axis(["?", "?"], axis=1)


@case("station.txt")
def logger_with_names_over_two_lines():
    data = made("Out,Hi_Temp,Low_Temp,Speed", "30min", "2021-06-10", 900, 20, digits=1)
    top = "\t\tTemp\tHi\tLow\tWind\nDate\tTime\tOut\tTemp\tTemp\tSpeed\n"
    return top + lines(data, "{t:%d/%m/%y}\t{t.hour}:{t:%M}\t{0}\t{1}\t{2}\t{3}"), data


@case("sensor.csv")
def logger_with_unix_time():
    data = made("pm25,humidity", "2min", "2022-05-01", 900, 40)
    return "ts,pm25,humidity\n" + lines(data.assign(s=data.index.as_unit("ms").asi8), "{2},{0},{1}"), data


@case("power.csv")
def nasa_power_day_of_year():
    data = made("T2M,RH2M", "D", rows=800, mean=40)
    top = "-BEGIN HEADER-\nDates (month/day/year): 01/01/1981 through 03/11/1983\nT2M   Temperature at 2 Meters (C)\n-END HEADER-\n"
    return top + "YEAR,DOY,T2M,RH2M\n" + lines(data, "{t:%Y},{t.day_of_year},{0},{1}"), data


@case("modis.csv")
def year_and_day_in_one_number():
    data = made("ndvi,lst", "D", rows=800)
    return "YYYYDDD,ndvi,lst\n" + lines(data, "{t:%Y%j},{0},{1}"), data


@case("weekly.csv")
def surveillance_weeks():
    data = made("cases,temperature", "7D", "2010-01-04", 400, 30)
    return "YEAR,WEEK,cases,temperature\n" + lines(data, "{t:%G},{t:%V},{0},{1}"), data


@case("finnish.csv")
def fields_with_unknown_names():
    data = made("lumi,sade", "D", rows=800, mean=20)
    return "Pv,Kk,Vuosi,lumi,sade\n" + lines(data, "{t.day},{t.month},{t.year},{0},{1}"), data
