"""A seeded part of `make calibration`: the same experiments and limits, with fewer repetitions."""

from dataclasses import replace

import pytest

from benchmarks.calibration.checks import all_checks
from benchmarks.calibration.rates import measure_rates

CHECKS = {check.setting: check for check in all_checks()}


@pytest.mark.parametrize(
    ("setting", "repetitions"),
    [
        ("classification, simulated, n = 200", 500),
        ("scoring, simulated, n = 200", 500),
        ("50 correlated groups", 300),
        ("10 × 10 cross-validation", 100),
        ("rank ranges of 20 near-tied systems", 60),
    ],
)
@pytest.mark.slow
def test_rates_keep_their_limits(setting, repetitions):
    rates = measure_rates(CHECKS[setting], repetitions)
    assert not {name: rate for name, rate in rates.items() if rate.missed}
    assert all(rates[name].value is not None for name in CHECKS[setting].limits)


def test_a_naive_method_held_to_our_limit_misses_it():
    check = CHECKS["50 correlated groups"]
    naive = "control: groups ignored"
    strict = replace(check, limits={naive: check.limits["false verdicts"]})
    assert measure_rates(strict, 30)[naive].missed
