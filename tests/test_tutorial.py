import re
import runpy
import shlex
from pathlib import Path

from tests.support import ROOT, cli


def test_each_command_prints_what_the_tutorial_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "docs" / "make_example.py"))
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    printed, statuses = Path("applicants_2024.csv").read_text("utf-8"), []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if not language:
            lines = [line.split() for line in printed.splitlines()]
            assert [x for x in block.splitlines() if x and x.split() not in lines] == []
        elif re.match("logitserve (?!serve)", block):
            result = cli(*shlex.split(block.replace("\\\n", ""))[1:])
            printed = result.out
            statuses.append(result.status)
    assert statuses == [1, 0, 0, 0, 0, 0, 0]
