"""How producers name and spell things. Teaching the readers a new habit means adding to a table."""

import re


def folded(name: object) -> str:
    """A name without its case, spaces and punctuation.

    >>> folded("#Station_ID ")
    'stationid'
    """
    return re.sub(r"[\W_]+", "", str(name).casefold())


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Folded column names for each role, the likeliest first.
NAMES = {
    "lat": _words(
        "latitude lat decimallatitude latitudedeg latdeg latdd latituden latn latitudedd "
        "latdegn stationlatitude sitelatitude navlat breite breitengrad latitud latitudine"
    ),
    "lon": _words(
        "longitude lon long lng decimallongitude longitudedeg londeg londd longdd longitudee lone "
        "longitudedd londege stationlongitude sitelongitude navlon länge längengrad longitud "
        "longitudine"
    ),
    "time": _words(
        "datetime timestamp datetimeutc timeutc utctime timestamputc isodatetime validtime "
        "yyyymmddthhmmsssss yyyymmddthhmmss yyyymmddthhmm timeiso8601 dateandtime eventdate "
        "date dateutc sampledate obsdate observationdate datelocal yyyymmdd mondayyr datum fecha "
        "time obstime observationtime sampletime juld zeit"
    ),
    "clock": _words(
        "time timeutc utctime hhmm hhmmss timeofday sampletime uhrzeit zeit heure hora"
    ),
    "year": _words("year yyyy yy yr jahr"),
    "month": _words("month mm mo mon monat"),
    "day": _words("day dd dy tag"),
    "day_of_year": _words("doy dayofyear yday day"),
    "hour": _words("hour hh hr"),
    "minute": _words("minute mn min mm mm2"),
    "second": _words("second ss"),
    "depth": _words("depth depthm sampledepth deph depthbelowsurface tiefe"),
    "station": _words(
        "station stationid stationname stationnames stationcode site siteid sitename sitecode "
        "buoy buoyid platformnumber platformcode platformid wmoplatformcode stationnumber stn "
        "sensor sensorid mooring location name id"
    ),
}
TIME_PARTS = ("year", "month", "day", "day_of_year", "hour", "minute", "second")
# A part counts only beside a larger one: alone, Mn is manganese and mm is rain.
NEEDS = {
    "month": "year",
    "day": "month",
    "day_of_year": "year",
    "minute": "hour",
    "second": "minute",
}
DATE = (
    r"\s*(?:\d{4}-[01]\d$|\d{4}[-/.]\d\d?[-/.]\d\d?|"
    r"\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})"
)

# CF attributes that settle a role whatever the name, with folded values.
CF_ROLES: dict[str, dict[str, tuple[str, ...]]] = {
    "lat": {"standard_name": ("latitude",), "units": ("degreesnorth", "degreenorth", "degreesn")},
    "lon": {"standard_name": ("longitude",), "units": ("degreeseast", "degreeeast", "degreese")},
    "time": {"standard_name": ("time",), "axis": ("t",)},
    "depth": {"standard_name": ("depth",), "positive": ("down",)},
    "station": {"cf_role": ("timeseriesid", "trajectoryid", "profileid")},
}
WESTWARD = _words("degreeswest degreewest degw w west")
SOUTHWARD = _words("degreessouth degreesouth degs s south")
DECIBARS = _words("dbar db decibar decibars")
METRES_PER_UNIT = {"cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048, "feet": 0.3048}

# Columns that finish another: a position's minutes, a time's zone, a value's name and units.
MINUTES = {"lat": ("latmin", "latitudemin"), "lon": ("lonmin", "longmin", "longitudemin")}
ZONE_COLUMNS = _words("tz tzcd timezone")
PARAMETER_COLUMNS = _words("parameter variable param element characteristicname")
VALUE_COLUMNS = _words("value result resultmeasurevalue")

# Columns that count or label rows, and so are not measurements.
BOOKKEEPING = re.compile(r"|unnamed\d+|index|cruise|type|.*sigfigs?|.*rowsize|.*origflag")

MISSING_WORDS = (
    *_words("na n/a n.a. nan -nan nat null none nil missing mm nd n.d. . - -- --- – — ? * <na>"),
    *_words("#n/a #nv #value! #div/0! #ref! #num! #name? #null! \\n"),
    "",
)
TRACE = _words("t tr trace")  # too little rain to measure
# Masked only where they stand apart from a column's other values: 999 hPa is a real pressure.
MISSING_NUMBERS = (
    *(-99, -99.9, -99.99, -999, -999.9, -999.99, -999.999, -9999, -9999.9, -9999.99),
    *(-99999, -999999, -32767, -32768, 999, 999.9, 999.99, 9999, 9999.9, 99999),
)
HUGE = 1e20  # 1e20, 1e35 and NetCDF's unwritten 9.97e36 are all fill values

# NDBC's archives fill each column with as many nines as it is wide.
NDBC_MARKS = {"WSPD", "GST", "WVHT"}
NDBC_99 = _words("WSPD GST WVHT DPD APD VIS TIDE")

# A quality flag's column, with the name of the column that it judges, and the flags that say bad.
# With no name, it judges the column before it.
FLAGS = (
    (re.compile(r"QV:ODV(?::(.+))?|QF", re.I), (4, 8)),
    (re.compile(r"QV:(?:SEADATANET|ARGO|OCEANSITES|IODE|QARTOD)(?::(.+))?", re.I), (3, 4)),
    (re.compile(r"(.+)_(?:qc|qc_agg|qc_flag|flag_w)", re.I), (3, 4)),
    (re.compile(r"(.+)_WOD(?:profile)?flag"), tuple(range(1, 10))),
)
BAD_MEANINGS = re.compile(r"bad|fail|suspect|questionable|invalid", re.I)

# Hours east of UTC. Names that mean several zones (CST, IST, BST) are left out on purpose.
ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "UT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1}
ZONES |= {"MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}

SUMMARY_ROW = r"\s*(?:(?:grand |sub)?totals?|sum|summe|gesamt|mean|average|mittelwert):?\s*"
COMMENT_MARKS = ("#", "//", "%")
# Members of an archive or a folder that hold no data.
PAPERWORK = re.compile(
    r"^[._]|^~\$|readme|disclaimer|licen[cs]e|citation|"
    r"\.(json|xml|html?|pdf|md|docx?|png|jpe?g|ovr|tfw|prj|col|py|r)$",
    re.I,
)
