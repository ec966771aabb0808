import os
import signal
import subprocess
import time

import pytest

from harness import delta_log
from harness.program import PROGRAM

ENDLESS = "SELECT id FROM range(1000000000000)"


def interrupt(command, once, sent=signal.SIGINT, **options):
    """Signals a command when `once()` holds, and returns its exit status and standard error."""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            deadline = time.monotonic() + 60
            while not once():
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.01)
            process.send_signal(sent)
            return process.wait(60), process.stderr.read()
        finally:
            process.kill()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("mode", ["INTO", "OVERWRITE"])
def test_a_write_that_is_stopped_half_way_commits_nothing(firth, mode, sent):
    firth.run("""CREATE TABLE t (id BIGINT) TBLPROPERTIES ('firth.targetFileSize' = '1000000');
                 INSERT INTO t VALUES (-1)""")
    table = firth.warehouse / "t"
    committed = delta_log.data_files(table)

    command = firth.command("-e", f"INSERT {mode} t {ENDLESS}; DROP TABLE t")
    status, message = interrupt(command, lambda: len(delta_log.data_files(table)) > 2, sent)

    assert delta_log.versions(table) == [0, 1]
    assert firth.rows("SELECT * FROM t") == [(-1,)]
    firth.verify("t")
    if sent == signal.SIGINT:
        assert (status, message.split(":")[0]) == (1, "OPERATION_CANCELED")
        assert delta_log.data_files(table) == committed


def test_a_long_query_is_cancelled(firth):
    command = firth.command("-e", f"CREATE TABLE t (a INT); SELECT max(id % 7) FROM ({ENDLESS})")
    status, message = interrupt(command, lambda: delta_log.versions(firth.warehouse / "t"))
    assert (status, message.split(":")[0]) == (1, "OPERATION_CANCELED")


def test_an_interrupted_demo_leaves_nothing(tmp_path):
    status, message = interrupt(
        [PROGRAM, "demo"],
        lambda: list(tmp_path.glob("*/scene_list.gz")),
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert (status, message.split(":")[0]) == (1, "OPERATION_CANCELED")
    assert list(tmp_path.iterdir()) == []
