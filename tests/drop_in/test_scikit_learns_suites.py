"""Runs the tests that ship inside the installed scikit-learn against our classes."""

import json
import os
import subprocess
import sys
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import sklearn

HERE = Path(__file__).parent
EXPECTED = tomllib.loads((HERE / "expected_failures.toml").read_text(encoding="utf-8"))
SUITES = [
    "manifold/tests",
    "decomposition/tests/test_pca.py",
    "decomposition/tests/test_kernel_pca.py",
    "tests/test_discriminant_analysis.py",
    "cluster/tests/test_spectral.py",
    "neighbors/tests/test_neighbors_pipeline.py",
    "neighbors/tests/test_graph.py",
]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not sklearn.__version__.startswith(EXPECTED["version"] + "."),
        reason="the expected failures are those of another release",
    ),
]


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """The cases that failed or reached our code. The rest test scikit-learn's own internals."""
    folder, package = tmp_path_factory.mktemp("suites"), Path(sklearn.__file__).parent
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider"]
    command += ["-p", "support.substitution", "--record=records.json", f"--rootdir={package}"]
    run = subprocess.run(
        [*command, *(package / suite for suite in SUITES)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, HERE.parents[:2]))},
        capture_output=True,
        text=True,
    )
    assert run.returncode in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), run.stdout[-3000:]
    return {
        case: record
        for case, record in json.loads((folder / "records.json").read_text()).items()
        if record["outcome"] == "failed"
        or (record["outcome"] == "passed" and record["reached_our_code"])
    }


def listed(case, kinds=("private_api", "array_api", "pyamg", "deliberate")):
    return any(matches(case, pattern) for kind in kinds for pattern in EXPECTED[kind])


def matches(case, pattern):
    return case.partition("[")[0] == pattern or fnmatchcase(case, pattern.replace("[", "[[]"))


def failures(records):
    return {
        case: record["error"] for case, record in records.items() if record["outcome"] == "failed"
    }


def test_every_failure_has_a_listed_reason(records):
    assert not {case: error for case, error in failures(records).items() if not listed(case)}


def test_every_listed_reason_explains_a_failure(records):
    failed, patterns = failures(records), [*EXPECTED["private_api"], *EXPECTED["deliberate"]]
    assert not [
        pattern for pattern in patterns if not any(matches(case, pattern) for case in failed)
    ]


def test_at_least_95_percent_of_the_public_cases_pass(records):
    public = [case for case in records if not listed(case, ["private_api", "array_api"])]
    passed = [case for case in public if records[case]["outcome"] == "passed"]
    print(f"{len(passed)} of {len(public)} public cases pass")
    assert len(passed) >= 0.95 * len(public)
    assert len({case.partition("::")[0] for case in passed}) >= 12  # Our code ran in each file.
