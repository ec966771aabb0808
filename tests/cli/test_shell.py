import re

import pytest

from harness import delta_log
from harness.terminal import Terminal

CTRL_A, CTRL_C, CTRL_D, UP, LEFT = "\x01", "\x03", "\x04", "\x1b[A", "\x1b[D"


@pytest.fixture
def open_shell(firth, tmp_path):
    return lambda: Terminal(firth.command(), XDG_STATE_HOME=str(tmp_path), LC_ALL="C")


@pytest.fixture
def shell(open_shell):
    with open_shell() as terminal:
        terminal.wait_for_prompt()
        yield terminal


def test_a_statement_spans_lines_and_is_timed(shell):
    shell.type("SELECT 'é;\n")
    shell.wait_for_prompt("...> ")
    shell.type("' AS\ta\n")
    shell.wait_for_prompt("...> ")
    assert re.search(r"(?s) a\n-+\n é;\n \n.*1 row in \d+\.\d{3} s", shell.enter(";"))


def test_a_line_can_be_edited(shell):
    assert "\n 42\n" in shell.enter(f"6 *  AS n;{LEFT * 6}7{CTRL_A}SELECT ")


def test_history_outlives_the_shell(open_shell):
    for keys in ("SELECT 6 * 7 AS n;", UP):
        with open_shell() as shell:
            shell.wait_for_prompt()
            assert "\n 42\n" in shell.enter(keys)


def test_a_failure_leaves_the_session_as_it_was(shell):
    assert "Done in" in shell.enter("CREATE TEMP VIEW v AS SELECT 42 AS n;")
    assert "UNRESOLVED_COLUMN" in shell.enter("SELECT m FROM v;")
    assert "\n 42\n" in shell.enter("SELECT n FROM v;")


@pytest.mark.parametrize("keys", [CTRL_D, "quit\n", "EXIT;\n"])
def test_leaving(shell, keys):
    shell.type(keys)
    assert shell.exit_status() == 0


def test_ctrl_c_at_the_prompt_drops_the_unfinished_statement(shell):
    # Often, since it matters just when the key arrives.
    for _ in range(300):
        shell.type("SELECT nonsense\n")
        shell.wait_for_prompt("...> ")
        shell.type("and more")
        shell.expect("and more")
        shell.type(CTRL_C)
        shell.wait_for_prompt()
    assert "\n 42\n" in shell.enter("SELECT 42 AS n;")


def test_ctrl_c_cancels_a_statement_that_shows_progress_and_the_shell_lives_on(firth, shell):
    shell.enter("CREATE TABLE t (id BIGINT);")
    for _ in range(2):
        shell.type("INSERT INTO t SELECT id % 7 FROM range(1000000000000); DROP TABLE t;\n")
        shell.expect(r"\d\.\d s.* rows read")
        shell.type(CTRL_C)
        assert "OPERATION_CANCELED" in shell.wait_for_prompt()
    assert "\n 0\n" in shell.enter("SELECT count(*) AS n FROM t;")
    assert delta_log.versions(firth.warehouse / "t") == [0]


def test_arrow_is_not_printed_on_a_terminal(firth):
    with Terminal(firth.command("--format", "arrow", "-e", "SELECT 1")) as terminal:
        terminal.expect("INVALID_ARGUMENT")
        assert terminal.exit_status() == 1
