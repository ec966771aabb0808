from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import delta_log
from harness.program import Refused

WRITERS = 20
APPENDS = 5
PARTS = 3


def test_appends_of_many_processes_land_once_and_readers_see_whole_snapshots(firth):
    # Each append is a file in every partition, so a reader could see a part of one.
    firth.run("""CREATE TABLE t (writer INT, append INT, part BIGINT) PARTITIONED BY (part)
                 TBLPROPERTIES ('delta.checkpointInterval' = '7')""")
    scripts = [
        ";".join(
            f"INSERT INTO t SELECT {writer}, {append}, id FROM range({PARTS})"
            for append in range(APPENDS)
        )
        for writer in range(WRITERS)
    ]

    def read():
        rows = Counter(firth.rows("SELECT writer, append FROM t"))
        assert set(rows.values()) <= {PARTS}
        assert all(append == 0 or (writer, append - 1) in rows for writer, append in rows)
        return set(rows)

    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(firth.run, script) for script in scripts]
        seen = read()
        while not all(writer.done() for writer in writers):
            before, seen = seen, read()
            assert before <= seen
    for writer in writers:
        writer.result()

    assert read() == {(writer, append) for writer in range(WRITERS) for append in range(APPENDS)}
    assert delta_log.versions(firth.warehouse / "t") == list(range(WRITERS * APPENDS + 1))
    firth.verify("t")


def test_processes_that_race_to_create_a_table_keep_exactly_the_acknowledged_rows(firth):
    def write(writer):
        try:
            firth.run(f"CREATE TABLE IF NOT EXISTS t (writer INT); INSERT INTO t VALUES ({writer})")
        except Refused as error:
            assert error.code in ("DELTA_PROTOCOL_CHANGED", "DELTA_METADATA_CHANGED")
            return []
        return [(writer,)]

    with ThreadPoolExecutor(WRITERS) as pool:
        acknowledged = [row for rows in pool.map(write, range(WRITERS)) for row in rows]

    assert acknowledged
    assert sorted(firth.rows("SELECT writer FROM t")) == acknowledged
    firth.verify("t")
