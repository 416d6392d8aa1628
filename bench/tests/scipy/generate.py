"""Writes SciPy's answers for the statistics tests: python generate.py > cases.jsonl"""

import json

import numpy as np
import scipy
from scipy import stats

rng = np.random.default_rng(7)


def wilcoxon(baseline, treatment):
    differences = baseline - treatment
    is_distinct = len(set(np.abs(differences)) - {0}) == len(differences)
    if len(differences) > 50:
        method = "asymptotic"
    elif is_distinct:
        method = "exact"
    else:
        # SciPy's "exact" assumes no ties; trying every choice of signs does not.
        method = stats.PermutationMethod(n_resamples=np.inf)
    return stats.wilcoxon(differences, method=method).pvalue


def tost(baseline, treatment):
    differences, margin = baseline - treatment, 0.05 * baseline.mean()
    return max(
        stats.ttest_1samp(differences, -margin, alternative="greater").pvalue,
        stats.ttest_1samp(differences, margin, alternative="less").pvalue,
    )


def case(name, baseline, treatment):
    savings = 100 * (baseline - treatment) / baseline

    def interval(level):
        options = {"confidence_level": level, "method": "percentile", "n_resamples": 100_000, "rng": rng}
        return list(stats.bootstrap((savings,), np.median, **options).confidence_interval)

    row = {
        "name": name,
        "scipy": scipy.__version__,
        "median_saving_percent": np.median(savings),
        "wilcoxon_p": wilcoxon(baseline, treatment),
        "tost_p": tost(baseline, treatment),
        "ci93": interval(0.93),
        "ci97": interval(0.97),
        "baseline": baseline.tolist(),
        "treatment": treatment.tolist(),
    }
    print(json.dumps(row, separators=(",", ":")))


for name, count, ratio, noise in [
    ("two pairs", 2, 0.5, 0.1),
    ("a clear saving", 10, 0.5, 0.1),
    ("a loss", 15, 1.3, 0.3),
    ("no effect", 20, 1.0, 0.2),
    ("equivalent", 30, 1.01, 0.03),
    ("the last exact size", 50, 0.95, 0.15),
    ("the first approximate size", 51, 0.95, 0.15),
    ("a tiny p", 100, 0.5, 0.05),
]:
    baseline = rng.uniform(500, 2000, count).round(4)
    case(name, baseline, (baseline * rng.normal(ratio, noise, count)).round(4))

for name, count, steps in [
    ("ties", 12, [-2, -1, 1, 2, 3]),
    ("ties and zeros", 16, [-2, -1, 0, 1, 2, 3]),
    ("ties and zeros, approximate", 80, [-2, -1, 0, 1, 2, 3]),
]:
    baseline = rng.integers(15, 40, count)
    case(name, baseline, baseline - rng.choice(steps, count))
