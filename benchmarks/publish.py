"""Measure the tables of docs/benchmarks.md again, and write them there.

    python -m benchmarks.publish [section ...]

Each table lies between a comment that holds the command which prints it, and ``<!-- end -->``.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_PAGE = _ROOT / "docs" / "benchmarks.md"
_TABLE = re.compile(r"<!-- (?P<section>[\w-]+): python (?P<command>.*?) -->.*?<!-- end -->", re.S)


def main(wanted: list[str]) -> None:
    for table in _TABLE.finditer(_PAGE.read_text("utf-8")):
        if table["section"] in wanted or not wanted:
            command = [sys.executable, *shlex.split(table["command"])]
            printed = subprocess.check_output(command, cwd=_ROOT, encoding="utf-8").strip()
            opening = table[0].partition("-->")[0]
            measured = f"{opening}-->\n\n{printed}\n\n<!-- end -->"
            _PAGE.write_text(_PAGE.read_text("utf-8").replace(table[0], measured), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
