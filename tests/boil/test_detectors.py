import pytest

from stepwell.boil.pipeline.detectors import DETECTORS
from stepwell.boil.trials.results import passed_tests
from stepwell.boil.trials.runner import Run
from tests.boil.capture import CASES, SAMPLES


def sample(name):
    return (SAMPLES / f"{name}.txt").read_text()


@pytest.mark.parametrize("name", CASES)
def test_a_real_failure_gives_its_clue(name):
    *_, clue_type, context = CASES[name]
    clues = [clue for detector in DETECTORS for clue in detector(sample(name))]
    assert any(clue.clue_type == clue_type and context.items() <= clue.context.items() for clue in clues), clues


@pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: f"{detector.__module__}.{detector.__name__}")
def test_each_detector_knows_a_real_failure_and_ignores_other_text(detector):
    assert any(list(detector(sample(name))) for name in CASES)
    assert not list(detector("3 passed in 0.1s\nAssertionError: 1 != 2\n" + "x: " * 100_000))


def test_makes_stars_are_no_part_of_a_path():
    assert [clue.context for detector in DETECTORS for clue in detector(sample("make-folder"))] == [{"path": "sub"}]


def test_colours_and_crlf_are_not_part_of_the_text():
    assert Run(1, "\x1b[1;31merror\x1b[0m\x1b[K: gone\r\n").text == "error: gone\n"


@pytest.mark.parametrize(
    ("output", "count"),
    [
        ("==== 5 passed, 2 skipped in 0.1s ====", 5),
        ("Ran 7 tests in 0.002s\n\nOK (skipped=2)", 5),
        ("test result: ok. 3 passed; 0 failed\ntest result: ok. 2 passed; 0 failed", 5),
        ("ok 1 - a\n# tests 6\n# pass  5", 5),
        ("  5 passing (3ms)", 5),
        ("first... ok\nPASS: second\nskipped third", 2),
        ("hello", 0),
    ],
)
def test_passed_tests_are_counted(output, count):
    assert passed_tests(output) == count
