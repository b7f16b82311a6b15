import sys
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from pytest_activitylabels.analysis.statistics import (
    difference_interval,
    krippendorff_alpha,
    mcnemar_exact,
    permutation,
    share_interval,
)
from pytest_activitylabels.analysis.statistics.bootstrap import cluster_interval
from pytest_activitylabels.analysis.statistics.permutation import Group, Shuffles, Stratum, changes, rises
from pytest_activitylabels.analysis.statistics.power import GateShape, detection_chance, samples_needed

from .support.properties import given, st

COUNTS = st.lists(st.integers(0, 3), min_size=1, max_size=3).map(tuple)
STRATA = st.lists(st.builds(Stratum, COUNTS, COUNTS, st.sampled_from([3, 9])), min_size=1, max_size=2)


def deals(stratum):
    """Every way to give the stratum's values to its two sides."""
    values = stratum.old + stratum.new
    for places in combinations(range(len(values)), len(stratum.new)):
        old = tuple(value for at, value in enumerate(values) if at not in places)
        yield Stratum(old, tuple(values[at] for at in places), stratum.size)


@given(STRATA)
def test_the_p_value_is_the_share_of_deals_that_score_as_high(strata):
    scores = [sum(it.weight * sum(it.new) for it in dealt) for dealt in (strata, *product(*map(deals, strata)))]
    rise = sum(sum(it.new) - sum(it.old) * len(it.new) / len(it.old) for it in strata)
    shuffles = Shuffles(Counter(strata))
    assert shuffles.p_of_rise == pytest.approx(np.mean(np.array(scores[1:]) >= scores[0]) if rise > 1e-9 else 1)
    assert shuffles.p_of_fall == pytest.approx(np.mean(np.array(scores[1:]) <= scores[0]) if rise < -1e-9 else 1)


def test_a_small_test_needs_no_numpy_and_gives_the_same(monkeypatch):
    strata = {Stratum((0, 1), (1, 1, 0)): 7, Stratum((0, 4, 2), (9, 3), 9): 1}
    expected = Shuffles(strata).p_of_rise
    permutation._repeated.cache_clear()
    monkeypatch.delitem(sys.modules, "numpy")
    assert Shuffles(strata).p_of_rise == pytest.approx(expected)
    assert "numpy" not in sys.modules


def test_one_case_is_fishers_test_and_single_pairs_are_mcnemars():
    fisher = stats.fisher_exact([[3, 1], [2, 18]], alternative="greater").pvalue
    assert Shuffles({Stratum((1,) * 2 + (0,) * 18, (1, 1, 1, 0)): 1}).p_of_rise == pytest.approx(fisher)
    pairs = {Stratum((0,), (1,)): 25_300, Stratum((1,), (0,)): 24_700}
    assert changes([pairs])[0].p == pytest.approx(mcnemar_exact(25_300, 24_700))


@pytest.mark.parametrize(("counts", "p"), [((2, 0), 0.5), ((8, 0), 0.0078125), ((0, 0), 1)])
def test_known_values_of_mcnemar(counts, p):
    assert mcnemar_exact(*counts) == p


@given(st.tuples(st.integers(1, 300), st.integers(0, 300)) | st.tuples(st.integers(499_000, 502_000), st.just(500_000)))
def test_mcnemar_is_scipys_binomial_test(counts):
    assert mcnemar_exact(*counts) == pytest.approx(stats.binomtest(counts[0], sum(counts)).pvalue, rel=1e-7)


@pytest.mark.parametrize("clusters", [17, 150, 3000])
def test_the_interval_is_near_scipys_bootstrap(clusters):
    random = np.random.default_rng(clusters)
    sizes = random.integers(1, 6, clusters)
    totals = random.binomial(sizes, 0.3)
    theirs = stats.bootstrap(
        (totals, sizes),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        rng=random,
        n_resamples=4000,
    ).confidence_interval
    ours = cluster_interval(totals, sizes)
    assert (ours.lower, ours.upper) == pytest.approx(theirs, abs=0.06 * (theirs.high - theirs.low))


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(1, 5)), min_size=1), st.randoms())
def test_the_order_of_clusters_changes_nothing(clusters, random):
    shuffled = random.sample(clusters, len(clusters))
    assert cluster_interval(*zip(*clusters, strict=True)) == cluster_interval(*zip(*shuffled, strict=True))


def test_the_intervals_are_students_and_wilsons_where_every_cluster_is_one_step():
    values = np.random.default_rng(1).normal(0, 50, 10)
    ours = difference_interval(values.tolist(), [1] * 10)
    assert (ours.lower, ours.upper) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.02)
    ours = share_interval([1] * 150 + [0] * 50, [1] * 200)
    assert (ours.lower, ours.upper) == pytest.approx(stats.binomtest(150, 200).proportion_ci(method="wilson"), abs=1e-3)


def test_clusters_that_all_agree_still_leave_some_doubt():
    assert difference_interval([0] * 10, [3] * 10).upper > 0.1
    assert share_interval([1] * 10, [1] * 10).lower < 0.7


@pytest.mark.parametrize("seed", range(4))
def test_over_all_sign_flips_a_family_raises_at_most_5_percent_false_alarms(seed):
    measures = np.random.default_rng(seed).integers(0, 4, (3, 7)).tolist()

    def alarm(signs):
        flipped = (
            [Stratum((size * (1 - up),), (size * up,)) for size, up in zip(it, signs, strict=True)] for it in measures
        )
        return any(it.significant for it in rises([Group(map(Counter, flipped))])[0])

    assert np.mean([alarm(signs) for signs in product((0, 1), repeat=7)]) <= 0.05


def test_rare_flags_cost_no_power_and_other_variants_do():
    rise, rare = {Stratum((0,), (1,)): 5}, {Stratum((0,), (1,)): 1}
    assert rises([Group([rise, rare, rare])])[0][0].adjusted_p == 1 / 32
    assert rises([Group([rise]), Group([rare])])[0][0].adjusted_p == 1 / 16


def test_the_advice_gives_the_power_that_it_promises():
    shape, random = GateShape([1] * 20), np.random.default_rng(1)
    samples = samples_needed(lambda samples: detection_chance(shape, samples, samples, 0.3))
    draws = random.binomial(1, [[0.1], [0.3]], (200, 20, 2, samples)).tolist()
    p_values = [Shuffles(Counter(Stratum(*map(tuple, case)) for case in cases)).p_of_rise for cases in draws]
    assert 0.77 <= np.mean(np.array(p_values) < 0.05) <= 0.95


def test_alpha_on_a_case_worked_by_hand():
    # Of 8 paired ratings, 3 are a and 5 are b, and one unit disagrees: 1 - 7 * 2 / (2 * 3 * 5).
    assert krippendorff_alpha(["aa", "ab", "bb", "bb", "a"]) == pytest.approx(8 / 15)
    assert krippendorff_alpha(["aaa", "bb"]) == 1
    assert krippendorff_alpha(["aa", "aa"]) is krippendorff_alpha(["a", "b"]) is None
