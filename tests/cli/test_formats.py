import csv
import io
import json
import subprocess

import pyarrow as pa
import pytest


def printed(firth, sql, format):
    return firth.run(sql, "--format", format).decode()


def test_table_lines_up_wide_and_combining_characters(firth):
    sql = """SELECT * FROM VALUES ('日本', 1, 'a'), ('e\u0301', -200, NULL), ('🙂!', NULL, 'c')
             AS t(name, n, last)"""
    assert firth.run(sql).decode().splitlines() == [
        " name |    n | last",
        "------+------+------",
        " 日本 |    1 | a",
        " e\u0301    | -200 | NULL",
        " 🙂!  | NULL | c",
    ]


def test_table_escapes_what_would_disturb_a_terminal(firth):
    lines = printed(firth, r"SELECT 'a\nb\t\u001b[2J' AS s, X'41FF' AS b", "table").splitlines()
    assert lines[2] == r" a\nb\t\x1B[2J | A\xFF"


def test_table_keeps_the_line_breaks_of_a_lone_value_only(firth):
    one = r"SELECT 'a\n  b' AS s"
    assert printed(firth, one, "table").splitlines()[2:] == [" a", "   b"]
    assert printed(firth, f"{one} UNION ALL {one}", "table").splitlines()[2:] == [r" a\n  b"] * 2


def test_csv_tells_null_from_the_empty_string_and_quotes(firth):
    sql = r"""SELECT CAST(NULL AS STRING) AS a, '' AS b, 'x,y' AS `c,d`, 'say "hi"' AS e,
                     'one\ntwo' AS f, 1.50 AS g, array(1, NULL) AS h"""
    assert printed(firth, sql, "csv") == (
        'a,b,"c,d",e,f,g,h\n,"","x,y","say ""hi""","one\ntwo",1.50,"[1, null]"\n'
    )


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("NULL", "null"),
        ("true", "true"),
        ("9223372036854775807L", "9223372036854775807"),
        ("12345678901234567890.123450", "12345678901234567890.123450"),
        ("0.1F", "0.1"),
        ("1e300", "1.0E300"),
        ("CAST('NaN' AS DOUBLE)", '"NaN"'),
        ("CAST('-Infinity' AS FLOAT)", '"-Infinity"'),
        (r"""'é "q" \\ \n'""", r'"é \"q\" \\ \n"'),
        ("'12'", '"12"'),
        ("X'00FF'", '"AP8="'),
        ("DATE'0001-02-03'", '"0001-02-03"'),
        ("TIMESTAMP'2024-01-01 09:00:00.5'", '"2024-01-01T00:00:00.5Z"'),
        ("TIMESTAMP_NTZ'2024-01-01 09:00:00'", '"2024-01-01T09:00:00"'),
        ("array(array(1, NULL), NULL, array())", "[[1,null],null,[]]"),
        ("map(1, 'a', 2, NULL)", '{"1":"a","2":null}'),
        ("array(named_struct('a', map('k', 1.5)), NULL)", '[{"a":{"k":1.5}},null]'),
    ],
)
def test_json_keeps_types_and_digits(firth, expression, text):
    sql = f"SET spark.sql.session.timeZone = Asia/Tokyo; SELECT {expression} AS v"
    assert printed(firth, sql, "json").splitlines()[-1] == f'{{"v":{text}}}'


def test_every_format_holds_all_rows_of_a_long_result(firth):
    count = 150_000
    sql = f"SELECT id, array(id, -id) AS pair FROM range({count}) ORDER BY id"
    ids = list(range(count))
    assert firth.rows(sql) == [(i, [i, -i]) for i in ids]
    objects = map(json.loads, printed(firth, sql, "json").splitlines())
    assert list(objects) == [{"id": i, "pair": [i, -i]} for i in ids]
    records = csv.DictReader(io.StringIO(printed(firth, sql, "csv")))
    assert [int(record["id"]) for record in records] == ids
    lines = printed(firth, sql, "table").splitlines()[2:]
    assert [int(line.split("|")[0]) for line in lines] == ids


@pytest.mark.parametrize(("format", "text"), [("table", " a\n---\n"), ("csv", "a\n"), ("json", "")])
def test_a_result_without_rows_keeps_its_heading(firth, format, text):
    assert printed(firth, "SELECT 1 AS a WHERE false", format) == text


def test_text_formats_print_every_result_and_nothing_for_a_command_without_one(firth):
    sql = "SELECT 1 AS a; CREATE TEMP VIEW v AS SELECT ';' AS b; -- ;\n SELECT * FROM v;"
    assert printed(firth, sql, "csv") == "a\n1\nb\n;\n"


def test_arrow_is_the_last_result_and_nothing_else(firth):
    output = pa.BufferReader(firth.run("SELECT 1 AS a; SELECT 'x' AS b", "--format", "arrow"))
    assert pa.ipc.open_stream(output).read_all().to_pydict() == {"b": ["x"]}
    assert output.read() == b""
    assert firth.query("SELECT 1; CREATE TEMP VIEW v AS SELECT 1").num_columns == 0


@pytest.mark.parametrize("format", ["table", "csv", "json", "arrow"])
def test_results_stream_and_a_closed_pipe_is_quiet(firth, format):
    command = firth.command("--format", format, "-e", "SELECT * FROM range(1000000000000)")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert len(process.stdout.read(1000)) == 1000
            process.stdout.close()
            assert process.wait(60) == 141
            assert process.stderr.read() == b""
        finally:
            process.kill()
