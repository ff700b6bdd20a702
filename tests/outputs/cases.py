"""Results with chosen links, made without running a discovery."""

import numpy as np

from causaldask.discovery.labelling import Labels, label
from causaldask.discovery.result import Result
from causaldask.ensemble.findings import Details, Estimates, Findings, Kind, Reason, at_lag

LEARNERS = ["granger", "pcmci", "dbn"]
AWKWARD = [
    "$x^2$ and $\\frac{",
    "back\\slash\\",
    "<script>window.ran=1</script>",
    "\"double\" 'single' &amp;",
    "Niño 3.4 °C",
    "=1+1",
    "</td><img src=x onerror=window.ran=1>",
    "{{ 7*7 }} %s",
    "_hidden: a -> b;",
    "line\nbreak\x07",
]


def long_names(count):
    stems = ["sea_surface_temperature_anomaly_tropical_pacific", "Geopotential height at 500 hPa", "W" * 90]
    return [f"{stems[index % 3]} {index}" for index in range(count)]


def planted(
    names, links, undirected=(), nonlinear=(), partitions=10, max_lag=3, diagnostics=(), seed=0, **details
):
    """`links` has (cause, effect, lag, strength, stability), and `undirected` (first, second, strength)."""
    size, rng = len(names), np.random.default_rng(seed)
    kept = np.zeros((size, size, max_lag + 1), bool)
    strength, stability = np.zeros(kept.shape), np.zeros(kept.shape)
    for cause, effect, lag, value, share in links:
        at = cause, effect, lag
        kept[at], strength[at], stability[at] = True, value, share
    lag = np.argmax(np.abs(strength) * kept, axis=2)
    cross = ~np.eye(size, dtype=bool)
    edge, unoriented, curved = kept.any(axis=2) & cross, np.zeros_like(cross), np.zeros_like(cross)
    for first, second, value in undirected:
        both = [first, second], [second, first]
        unoriented[both], strength[(*both, 0)], stability[(*both, 0)] = True, value, 0.9
    for pair in nonlinear:
        curved[pair] = True

    def estimates(kept, strength, stability):
        p_value = np.exp(-200 * strength**2)
        return Estimates(kept, strength, strength - 0.05, strength + 0.05, p_value, 3 * kept, stability)

    edges = estimates(edge, at_lag(strength, lag), at_lag(stability, lag) * edge)
    # A link holds in the first partitions, with some noise.
    held = (np.arange(partitions) + 0.5)[:, None, None] / partitions < edges.stability
    ballots = (held & (rng.random((len(LEARNERS), partitions, size, size), np.float32) > 0.05)).astype(
        np.int8
    )
    findings = Findings(
        edges=edges,
        links=estimates(kept, strength, stability),
        lag=lag,
        score=np.where(cross, np.abs(edges.strength), np.nan),
        nonlinear=curved,
        undirected=unoriented,
        verdicts=np.stack([edge.astype(np.int8)] * len(LEARNERS)),
        ballots=ballots,
        ballot_strengths=(ballots * edges.strength).astype(np.float32),
        errors=np.ones(ballots.shape[:2]),
        weights=np.ones(ballots.shape[:2]),
        details=detailed(edge, **details) if details else None,
    )
    spans = [(f"{1000 + at}-01-01", f"{1000 + at}-12-31", 365) for at in range(partitions)]
    attributes = {
        "account": [f"{size} variables: {', '.join(names[:12])}", "removed the annual cycle"],
        "diagnostics": list(diagnostics),
        "settings": {"method": "auto", "max_lag": max_lag, "anomalies": False},
        "versions": {"causaldask": "0.1.0"},
        "command": f"causaldask discover data.csv --targets '{names[0]}'",
        "inputs": [],
    }
    return Result(label(findings, Labels(names, LEARNERS, spans), attributes))


def detailed(edge, kinds=(), hidden=(), reasons=(), frequency=np.nan):
    """`kinds` has (cause, effect, kind, when), and `hidden` (driver, variable, lag, strength)."""
    kind, reason = np.zeros(edge.shape, int), np.where(edge, Reason.KEPT, Reason.NOT_SIGNIFICANT)
    for cause, effect, code, _ in kinds:
        kind[cause, effect] = code
    for cause, effect, code in reasons:
        reason[cause, effect] = code
    strength = np.full((len({row[0] for row in hidden}), len(edge)), np.nan)
    lags = np.zeros(strength.shape, int)
    for driver, variable, lag, value in hidden:
        lags[driver, variable], strength[driver, variable] = lag, value
    values = {
        "kind": kind,
        "signed": np.isin(kind, (Kind.LINEAR, Kind.CURVE, Kind.SPREAD)),
        "reason": reason,
        "direction": np.where(edge, 0.9, np.nan),
        "frequency": edge * frequency,
        "when": {(cause, effect): when for cause, effect, _, when in kinds if when},
        "driver_strength": strength,
        "driver_lag": lags,
        "say": np.outer([2, 1, 1], np.ones(len(edge))),
        "detectable": np.full(len(edge), 0.12),
    }
    return Details(**values)


def of_every_kind(names=("sst", "rain", "wind", "ice", "snow", "flow")):
    links = [(0, 1, 1, -0.5, 1), (1, 2, 2, 0.3, 1), (2, 3, 1, 0.25, 0.6), (3, 4, 1, 0.2, 1)]
    links += [(4, 5, lag, 0.4 - lag / 20, 1) for lag in range(2, 7)]
    kinds = [(0, 1, Kind.CURVE, ""), (1, 2, Kind.VARYING, "positive in DJF, negative in JJA")]
    kinds += [(2, 3, Kind.VARIANCE, ""), (3, 4, Kind.INTERACTION, ""), (4, 5, Kind.SPREAD, "")]
    return planted(
        list(names),
        links,
        nonlinear=[(0, 1), (2, 3), (3, 4)],
        max_lag=6,
        kinds=kinds,
        hidden=[(0, 0, 0, 0.4), (0, 3, 2, -0.3), (0, 5, 1, 0.2)],
        reasons=[(0, 3, Reason.HIDDEN_DRIVER)],
        frequency=0.85,
    )


def varied(names, density=1.2, **options):
    """Every kind of link: both signs, feedback, several lags, same-step, undirected and nonlinear."""
    size, rng = len(names), np.random.default_rng(len(names))
    links = [(0, 1, 1, 0.55, 1), (0, 1, 3, 0.2, 0.8), (1, 0, 2, -0.3, 0.6), (1, 2, 0, 0.4, 0.9)]
    links += [(index, index, 1, 0.6, 1) for index in range(size)]
    for _ in range(int(density * (size - 3))):
        cause, effect = rng.choice(np.arange(2, size), 2, replace=False)
        strength = rng.choice([-1, 1]) * rng.uniform(0.05, 0.5)
        links.append((cause, effect, rng.integers(1, 4), strength, rng.choice([1, 1, 0.9, 0.7, 0.3])))
    return planted(names, links, undirected=[(0, size - 1, -0.25)], nonlinear=[(1, 2)], **options)


def numbered(count):
    return [f"x{index + 1}" for index in range(count)]
