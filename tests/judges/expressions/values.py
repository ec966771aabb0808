"""The awkward values that expressions are made of, as SQL."""


def quoted(*texts):
    return ["'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'" for text in texts]


def words(text):
    return quoted(*text.split())


def suffixed(suffix, numbers):
    return [number + suffix for number in numbers.split()]


def typed(name, *texts):
    return [f"{name} '{text}'" for text in texts]


def intervals(units, *texts):
    return [f"INTERVAL '{text}' {units}" for text in texts]


def specials(name):
    return [f"{name}('{text}')" for text in ("NaN", "Infinity", "-Infinity")]


TIMES = (
    "1970-01-01 00:00:00",
    "1969-12-31 23:59:59.999999",
    "2024-02-29 13:14:15.123456",
    "2024-03-09 02:30:00",
    "2024-03-10 02:30:00",
    "2024-11-03 01:30:00",
    "2024-11-03 01:30:00-05:00",
    "2023-01-31 12:00:00.5",
    "2021-01-03 23:00:00",
    "1883-11-18 12:01:00",
    "1582-10-10 06:07:08",
    "0001-01-01 00:00:00",
    "9999-12-31 23:59:59.999999",
)
DATES = "1970-01-01 1969-12-31 2024-02-29 2024-03-10 2024-11-03 2023-01-31 2021-01-03 2024-12-30"
OLD_AND_FAR_DATES = "1900-02-28 1582-10-10 0001-01-01 -0044-03-15 9999-12-31"

TEXTS = quoted(
    *("", " ", "a", "b", "abc", "aaa", "Hello World", "  padded ", "a,b,,c", "a.b.c", "a1b22c333"),
    *("żółć", "雪😀", "Straße", "İstanbul ΟΔΟΣ", "e\u0301", "٣ É", "line\nbreak\n", "tab\there"),
    *("100%_", "back\\slash", "it's", 'say "hi"', "k:1,j:2", "a+b%20c", "SGk=", "4869", "Ashcraft"),
)
NUMBER_TEXTS = quoted(
    *("0", "1", "-1", "+7", " 12 ", "1.5", "-0.5", ".5", "5.", "1e2", "1E-2", "128", "2147483648"),
    *("9223372036854775808", "NaN", "-inf", "1d", "1.5f", "0x10", "1,000", "", "true", "N", "yes"),
)
TIME_TEXTS = quoted(
    *TIMES,
    *("2024", "2024-3", "2024-03-05", "2024-3-5 1:2", "2024-02-30", "2024-03-05T01:02:03Z", ""),
    *(" 2024-03-05 ", "2024-03-05 01:02:03 Europe/Warsaw", "2024-03-05 24:00:00", "05/03/2024"),
)
JSON_TEXTS = quoted(
    '{"a":1,"b":"x","c":[1,2,null]}',
    '{"a":{"b":[1.50,"x",{"c":true}]},"b":null}',
    '{"a":"2024-03-05","b":"2024-03-05T01:02:03.5+02:00","c":1e2}',
    '{"a":2147483648,"b":-0.0,"c":"NaN"}',
    '{"b":"\\u00e9\\n\\"雪", "a" : true}',
    "{'a':'single'} trailing",
    '[{"a":1},{"a":2,"b":"y"},{"b":[]}]',
    *("[1,2,3]", '["a",null]', "[[1,2],[3]]", "[]", "{}", "null", "1", '"a"', "", '{"a":', "oops"),
)

# The values of the table's columns, by kind: its type, then its values.
COLUMNS = {
    "bool": ("boolean", ["true", "false"]),
    "tiny": ("tinyint", suffixed("Y", "0 1 -1 2 7 100 127 -128")),
    "short": ("smallint", suffixed("S", "0 1 -1 3 255 -1000 32767 -32768")),
    "int": ("int", suffixed("", "0 1 -1 2 5 -7 15 31 65 1000 16777217 2147483647 -2147483648")),
    "small": ("int", suffixed("", "0 1 1 2 2 3 4 7 12 -1 -2 -5")),
    "long": (
        "bigint",
        suffixed("L", "0 1 -1 3 86400 1709600523 -2147483649 9007199254740993")
        + suffixed("L", "9223372036854775807 -9223372036854775808"),
    ),
    "float": ("float", suffixed("F", "0 -0.0 1 -1.5 0.1 2.5 1e7 1e-5 3.4e38") + specials("float")),
    "double": (
        "double",
        suffixed("D", "0 -0.0 1 -1 0.1 0.5 2.5 -3.5 2.675 1.005 1234567.891 1e7 1e-4 1e19 1e300")
        + suffixed("D", "2147483647.5 1.7976931348623157e308 1e-300")
        + specials("double"),
    ),
    "money": ("decimal(7,2)", suffixed("", "0.00 1.00 -1.50 2.50 0.05 -0.01 123.45 99999.99")),
    "fine": (
        "decimal(38,18)",
        suffixed("BD", "0 1 -2.5 1e-18 0.333333333333333333 1e19 -12345.6789"),
    ),
    "huge": (
        "decimal(38,0)",
        suffixed("BD", f"0 1 -3 12345678901234567890 {'9' * 38} -{'9' * 38}"),
    ),
    "str": ("string", TEXTS),
    "numstr": ("string", NUMBER_TEXTS),
    "timestr": ("string", TIME_TEXTS),
    "json": ("string", JSON_TEXTS),
    "bin": (
        "binary",
        [f"X'{digits}'" for digits in ("", "00", "4869", "C5BC", "FF80FE", "61" * 70)],
    ),
    "date": ("date", typed("DATE", *DATES.split(), *OLD_AND_FAR_DATES.split())),
    "ts": ("timestamp", typed("TIMESTAMP", *TIMES)),
    "ntz": ("timestamp_ntz", typed("TIMESTAMP_NTZ", *(t for t in TIMES if "-05:" not in t))),
    "days": ("interval day", intervals("DAY", "0", "1", "-1", "365", "106751991")),
    "dt": (
        "interval day to second",
        intervals("DAY TO SECOND", "0 0:0:0", "1 0:0:0", "-1 2:3:4.5", "0 1:0:0", "0 0:0:0.000001"),
    ),
    "ym": (
        "interval year to month",
        intervals("YEAR TO MONTH", "0-0", "0-1", "-0-1", "1-0", "-3-7", "178956970-7"),
    ),
    "ints": (
        "array<int>",
        [f"array({items})" for items in ("1", "1, 2, 3", "3, NULL, 1, 3", "2147483647, 1, -1, 0")]
        + ["CAST(array() AS array<int>)"],
    ),
    "reals": (
        "array<double>",
        ["array(1D, 2.5D)", "array(double('NaN'), 1D, double('NaN'))", "array(0D, NULL, -1D)"],
    ),
    "strs": (
        "array<string>",
        ["array('a')", "array('b', 'a', 'b')", "array('', NULL, '雪')", "array('1', '2', '3')"],
    ),
    "grid": ("array<array<int>>", ["array(array(1, 2), array(3))", "array(array(NULL, 1), NULL)"]),
    "map": (
        "map<string,int>",
        ["map('a', 1)", "map('b', 2, 'a', NULL, '', 0)", "CAST(map() AS map<string,int>)"],
    ),
    "struct": (
        "struct<a:int,b:string>",
        [f"named_struct('a', {a}, 'b', {b})" for a, b in (("1", "'x'"), ("2", "string(NULL)"))],
    ),
    "regex": (
        "string",
        quoted(
            *(
                "a",
                ",",
                ".",
                "\\.",
                "\\d+",
                "(\\w)(\\w)",
                "\\W",
                "\\s+",
                "^.",
                ".$",
                "(a|b)+",
                "(z)?a",
            ),
            *(
                "[^a-c]",
                "[a-z&&[^b]]",
                "(?i)[H-É]|SS",
                "(?iu)é|Ż",
                "(?m)^\\w+$",
                "(?s)e.b",
                "(?x) a b",
            ),
            *(
                "\\p{Alpha}+",
                "\\p{L}+",
                "\\P{Lower}",
                "[\\d\\s,-]",
                "(?<=a)(.)",
                "(.)\\1",
                "\\Q.\\E",
            ),
            *("(?<n>\\d{2,})", "a+?", "a*+b", "[]%]", "\\bW", "[\\x61-\\x63]", "(", "[b-a]", "*a"),
        ),
    ),
    "like": (
        "string",
        quoted(
            "",
            *[
                "%",
                "a%",
                "%c",
                "%b%",
                "a_c",
                "_",
                "__",
                "%\\%%",
                "%\\_",
                "a%b%c",
                "abc",
                "%o_W%",
                "h%",
                "_😀",
                "ż%Ć",
            ],
        ),
    ),
    "zone": ("string", words("UTC Europe/Warsaw America/New_York Asia/Kolkata -08:00 PST Nowhere")),
    "path": (
        "string",
        words(
            "$ $.a $.b $.c $.a.b $.a.b[1] $.c[2] $['a'] $[0] $[*] $[*].a $[*][*] $[0][*] $.a.b[*] a"
        ),
    ),
    "pattern": (
        "string",
        quoted(
            *("yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd HH:mm:ss.SSSSSS", "yyyyMMddHHmmss"),
            *("yyyy-MM-dd'T'HH:mm:ssXXX", "yyyy-MM-dd[ HH:mm[:ss[.SSSSSS]]][XXX]", "y-M-d H:m:s"),
            *(
                "dd/MM/yy",
                "d MMM yyyy h:mm a",
                "MMMM d, y G",
                "yyyy DDD kk",
                "yyyy-MM",
                "KK 'o''clock'",
            ),
            *("yyyy-MM-dd HH:mm Z", "yyyy-MM-dd HH VV", "y-LL-dd HH O", "y D HH x", "y D HH XXXXX"),
        ),
    ),
}

# Arguments that are always written into the expression.
CONSTANTS = {
    "null": ["NULL"],
    "flag": ["true", "false"],
    "places": suffixed("", "-20 -3 -1 0 0 1 2 2 5 20"),
    "base": suffixed("", "2 10 16 36 -10 37"),
    "bits": suffixed("", "0 224 256 384 512 1"),
    "group": suffixed("", "0 0 1 2"),
    "position": suffixed("", "1 2 5"),
    "year": suffixed("", "2024 2023 1582 1 -44 10000"),
    "unit": [
        "MICROSECOND",
        "MILLISECOND",
        "SECOND",
        "MINUTE",
        "HOUR",
        "DAY",
        "WEEK",
        "MONTH",
        "QUARTER",
        "YEAR",
    ],
    "level": words("year YY quarter MM mon week day DD hour minute second millisecond nope"),
    "field": [
        "YEAR",
        "YEAROFWEEK",
        "QUARTER",
        "MONTH",
        "WEEK",
        "DAY",
        "DOW",
        "DOW_ISO",
        "DOY",
        "HOUR",
        "MINUTE",
        "SECOND",
    ],
    "weekday": words("MO tue Sunday FRI xx"),
    "output": quoted(
        "E EEEE F", "Q QQ QQQ QQQQ", "S SSSSSSSSS", "OOOO ZZZZ ZZZZZ xxx", "YYYY", "b"
    ),
    "stamp": quoted("yyyy/MM/dd HH:mm", "d MMM y h a XXX"),
    "charset": words("UTF-8 us-ascii ISO-8859-1 UTF-16 UTF-16LE utf-16be UTF-32 nope"),
    "coding": words("hex base64 utf-8"),
    "replacement": quoted("", "#", "<$0>", "$1", "$2$1", "\\$", "$") + ["'$' '{n}'"],
    "forint": quoted(
        "%d", "%5d|", "%-5d|", "%05d", "%,d", "%+d", "%(d", "%x", "%#010X", "%o", "%s%%"
    ),
    "forreal": quoted("%f", "%.2f", "%.0f", "%,.1f", "%010.3f", "% f", "%e", "%.2E", "%(.1f", "%s"),
    "forany": quoted("%s", "%S", "%8s|", "%-8s|", "%.2s", "%b", "%1$s %<s", "%s %s", "%y"),
    "fornumber": quoted("#,##0.00", "0", "#.##", "$#,###.0#", "000.0 kg", "#.00", ""),
    "schema": quoted(
        *("a INT, b STRING", "a STRING, c ARRAY<INT>", "a BIGINT, b DOUBLE, c FLOAT", "a BOOLEAN"),
        *("a DATE, b TIMESTAMP, c DECIMAL(5,1)", "a STRUCT<b: ARRAY<STRING>>", "ARRAY<INT>"),
        *("ARRAY<STRUCT<a: INT, b: STRING>>", "MAP<STRING, STRING>", "ARRAY<STRING>"),
    ),
    "numtype": [
        "tinyint",
        "smallint",
        "int",
        "bigint",
        "float",
        "double",
        "decimal(5,2)",
        "decimal(38,10)",
        "decimal(20,0)",
        "boolean",
    ],
    "timetype": ["date", "timestamp", "timestamp_ntz"],
    "spantype": [
        f"interval {units}"
        for units in ("year", "month", "year to month", "day", "hour to minute", "day to second")
    ]
    + ["interval second"],
    "arithmetic": ["+", "-", "*", "/", "%", "div"],
    "comparison": ["=", "<>", "<", "<=", ">", ">=", "<=>"],
    "sign": ["+", "-"],
}

# Kinds that stand for any one of several.
FAMILIES = {
    "integral": "tiny short int small long",
    "decimal": "money fine huge",
    "real": "float double",
    "num": "integral integral decimal real",
    "numlike": "num num num num num numstr null",
    "text": "str str str str str str numstr json",
    "textlike": "text text text text text text text num date bool null",
    "time": "date ts ntz",
    "timelike": "time time time time timestr null",
    "span": "days dt ym",
    "array": "ints ints reals strs grid",
    "simple": "num num text bool",
    "atom": "num num text time bool bin span",
    "ordered": "atom atom atom array struct",
    "any": "ordered ordered ordered ordered map null",
}
