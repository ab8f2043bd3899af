import contextlib
import re
import sys
from pathlib import Path

import manual
import pytest
from conftest import CHECKOUT, Inbox, Server

EXAMPLE = CHECKOUT / "examples" / "python"


def test_the_example_picks_its_calls_up_after_a_restart(tmp_path, monkeypatch, programs):
    monkeypatch.chdir(tmp_path)
    with contextlib.closing(Server(tmp_path, EXAMPLE / "signoff.yaml")) as server:
        inbox, wire = Inbox(server), EXAMPLE / "wire.py"
        monkeypatch.setenv("SIGNOFF_URL", server.url)
        monkeypatch.setenv("SIGNOFF_TOKEN", inbox.token)
        assert programs.run(wire, "invoice-8", "initech", "5") == "sent 5 to initech"
        waiting = programs.start(wire, "invoice-7", "acme", "250")
        inbox.first("pending")
        waiting.kill()
        waiting.wait()
        inbox.edit('{"invoice": "invoice-7", "to": "acme", "amount": 200}')
        for _ in range(2):
            assert programs.run(wire, "invoice-7", "acme", "250") == "sent 200 to acme"
    assert re.fullmatch(r"initech 5 signoff_\w+\nacme 200 signoff_\w+\n", Path("wires.txt").read_text())


@pytest.mark.parametrize("text", ['Decimal("49.90")', 'refund("A-1", 50)'])
def test_the_manuals_first_program_runs_once(text, inbox, background, capsys):
    first = background(manual.run, manual.block_with(text), {})
    inbox.act("approve")
    first.result()
    manual.run(manual.block_with(text), {})
    (call,) = inbox.calls()
    assert capsys.readouterr().out.splitlines() == [call["result"]] * 2


def test_every_block_of_the_manual_has_a_test():
    assert len(manual.BLOCKS) == 4  # two here, and one with each adapter


def test_the_core_imports_only_the_standard_library(programs):
    script = "import sys; old = set(sys.modules); import signoff; print(*set(sys.modules) - old)"
    imported = {name.partition(".")[0] for name in programs.run("-c", script).split()}
    assert imported - sys.stdlib_module_names == {"signoff"}
