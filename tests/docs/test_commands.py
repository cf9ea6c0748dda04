"""The shell commands of the pages: those in blocks, and the Python commands in their text.

Examples are run. An install or a benchmark takes minutes, so its arguments are checked against what
it would read, and the README's other commands against those that `.ci/run` executes.
"""

import argparse
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from fnmatch import filter as matching

import pytest
from support.pages import FENCE, PAGES, ROOT, blocks

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
CI = (ROOT / ".ci/run").read_text(encoding="utf-8").splitlines()
#: In backticks, or in the comment from which `benchmarks.publish` writes a table.
IN_TEXT = re.compile(r"`(python -m [^`]*|pip install \"[^`]*)`|<!-- \w+: (python -m .*?) -->", re.S)
#: How each command starts. One that starts otherwise has no test, and fails below.
KINDS = {
    "install": r"pip install |python -m build ",
    "in_ci": r"pytest$|sphinx-build ",
    "example": r"(MANIFOLD_FAST_DATA=\w+ )?python examples/",
    "benchmark": r"python -m benchmarks\.",
    "asv": r"asv ",
}


def each_command():
    for page in PAGES:
        lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
        lines += map("".join, IN_TEXT.findall(page.read_text(encoding="utf-8")))
        for command in (part for line in lines for part in line.split("&&")):
            if words := shlex.split(command, comments=True):
                yield shlex.join(words)


COMMANDS = sorted(set(each_command()))


def commands(kind):
    found = [command for command in COMMANDS if re.match(KINDS[kind], command)]
    return pytest.mark.parametrize(
        "words", [shlex.split(one) for one in found], ids=[one[:70] for one in found]
    )


def test_no_block_or_command_escapes_the_tests():
    for page in PAGES:
        for block in FENCE.finditer(page.read_text(encoding="utf-8")):
            assert block[2] in ("python", "sh", "text") or block[2].startswith("{"), page
    untested = {one for one in COMMANDS if not re.match("|".join(KINDS.values()), one)}
    assert untested == {"cd benchmarks"}


@commands("install")
def test_an_install_names_real_extras_and_options(words):
    for extras in re.findall(r"\[(.*?)\]", " ".join(words)):
        assert set(extras.split(",")) <= set(PROJECT["project"]["optional-dependencies"])
    options = (ROOT / "meson.options").read_text(encoding="utf-8")
    of_wheels = PROJECT["tool"]["cibuildwheel"]["config-settings"]["setup-args"]
    for name, value in re.findall(r"-Csetup-args=-D(\S+)=(\S+)", " ".join(words)):
        is_ours = re.search(rf"'{name}',[^)]*'{value}'", options)
        assert is_ours or f"-D{name}={value}" in of_wheels
    if "--no-build-isolation" in words:
        needed = {re.split("[<>=]", one)[0] for one in PROJECT["build-system"]["requires"]}
        assert any(needed <= set(one.split()) for one in COMMANDS)


@commands("in_ci")
def test_a_check_is_one_that_ci_runs(words):
    """But for the folder of the site."""
    wanted = set(words) - {"build/site"}
    assert any(wanted <= set(line.split()) for line in CI if line.startswith(words[0]))


@pytest.mark.slow
@commands("example")
def test_an_example_runs_and_saves_its_picture(words, request, tmp_path):
    if words[0].startswith("MANIFOLD_FAST_DATA="):
        request.getfixturevalue("data_folder")
        words = [*words[1:], "--splits", "1"]
    script = ROOT / words[1]
    environment = os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, script, *words[2:]], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / f"{script.stem}.png").exists()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@commands("benchmark")
def test_a_benchmark_takes_its_arguments_and_has_the_jobs(words, monkeypatch):
    parse, parsed = argparse.ArgumentParser.parse_args, []

    def parse_and_stop(parser):
        parsed.append(parse(parser, words[3:]))
        sys.exit()

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    module = runpy.run_module(words[2])
    assert "main" in module
    if words[3:]:
        with pytest.raises(SystemExit):
            module["main"]()
        (options,) = parsed
        if "all_jobs" in module:
            jobs = module["all_jobs"]()
            assert [one for one in options.patterns if not matching(jobs, one)] == []


@pytest.mark.slow
@commands("asv")
def test_asv_takes_its_arguments_and_finds_the_suite(words):
    options = pytest.importorskip("asv.commands").make_argparser()[0].parse_args(words[1:])
    for pattern in getattr(options, "bench", None) or []:
        jobs = runpy.run_module("benchmarks.suite")["Cost"].params
        assert any(re.search(pattern, job) for job in jobs)
    if words[1] == "check":
        environment = os.environ | {"ASV_PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-m", *words]
        subprocess.run(command, cwd=ROOT / "benchmarks", env=environment, check=True)
