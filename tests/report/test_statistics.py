"""Intervals and the McNemar test, against SciPy and a published example."""

import itertools
import math

import numpy as np
import pytest

from hitrate import Comparison, evaluate

stats = pytest.importorskip("scipy.stats")


def report_of(hits, rows, weights=None):
    return evaluate(np.zeros(rows, int), (np.arange(rows) >= hits).astype(int), weights)


def scipy_wilson(hits, rows, level=0.95):
    interval = stats.binomtest(hits, rows).proportion_ci(level, "wilson")
    return pytest.approx(tuple(interval), abs=1e-12)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.9999])
@pytest.mark.parametrize("rows", [1, 2, 30, 100_000])
def test_the_interval_is_scipys_wilson(rows, level):
    for hits in (0, rows, *np.random.default_rng(rows).integers(rows + 1, size=3)):
        report = report_of(hits, rows)
        low, high = report.interval(level)
        assert (low, high) == scipy_wilson(hits, rows, level)
        assert 0 <= low <= report.accuracy <= high <= 1


@pytest.mark.parametrize("scale", [1e-100, 0.1, 1, 1e100])
def test_weights_use_kishs_effective_size_at_any_scale(scale):
    # The weights add up to 90 and their squares to 135, which makes 60 effective rows.
    weights = np.repeat([2, 0.5], [30, 60]) * scale
    assert report_of(30, 90, weights).interval() == scipy_wilson(40, 60)


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, math.nan, "0.95", None])
def test_a_level_must_lie_between_0_and_1(level):
    for result in (report_of(1, 2), Comparison(1, 2, 3, 4), Comparison()):
        with pytest.raises((TypeError, ValueError), match=r"level must be .*0\.95"):
            result.interval(level)


def test_mcnemar_is_scipys_exact_binomial_test():
    for only_a, only_b in itertools.product([0, 1, 2, 5, 6, 30, 200], repeat=2):
        expected = stats.binomtest(only_a, only_a + only_b).pvalue if only_a + only_b else 1
        assert Comparison(1, only_a, only_b).p_value == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("digits", [3, 5, 7, 9, 10])
def test_mcnemar_stays_exact_for_very_large_counts(digits):
    rng = np.random.default_rng(digits)
    for deviations in (0, 0.01, 0.5, 2, 6, 25):
        rows = int(rng.integers(10**digits, 9 * 10**digits))
        fewer = (rows - math.ceil(deviations * math.sqrt(rows))) // 2
        expected = pytest.approx(min(1, 2 * stats.binom.cdf(fewer, rows, 0.5)), rel=1e-8, abs=0)
        assert Comparison(only_a=fewer, only_b=rows - fewer).p_value == expected
        assert Comparison(only_a=rows - fewer, only_b=fewer).p_value == expected
    assert Comparison(only_b=10 ** (digits + 1)).p_value == 0


def test_the_paired_interval_matches_a_published_example():
    # The table of Cavo et al. (2012), and its interval in the R package contingencytables.
    comparison = Comparison(both=59, only_a=16, only_b=6, neither=80)
    assert comparison.interval() == pytest.approx((-0.1186, -0.0046), abs=5e-5)


@pytest.mark.parametrize(
    "chances", [(0.25, 0.25, 0.25, 0.25), (0.7, 0.05, 0.15, 0.1), (0.9, 0.03, 0.02, 0.05)]
)
def test_the_paired_interval_covers_the_true_difference(chances):
    tables = np.random.default_rng(0).multinomial(300, chances, 3000).tolist()
    low, high = np.transpose([Comparison(*table).interval() for table in tables])
    truth = chances[2] - chances[1]
    assert 0.935 < np.mean((low <= truth) & (truth <= high)) < 0.975


def test_the_paired_interval_holds_the_difference_and_mirrors_it():
    for both, only_a, only_b, neither in itertools.product([0, 1, 7, 10**12], repeat=4):
        comparison = Comparison(both, only_a, only_b, neither)
        if comparison.count:
            low, high = comparison.interval()
            assert -1 <= low <= comparison.difference <= high <= 1
            assert Comparison(both, only_b, only_a, neither).interval() == pytest.approx(
                (-high, -low)
            )
