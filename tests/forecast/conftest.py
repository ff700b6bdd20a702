import numpy as np
import pandas as pd
import pytest


def _driven(rows, seed=0):
    """y follows a at lag 1 and b at lag 2; a follows c; z is noise. The best one-step RMSE of y is 1."""
    a, b, c, y, z = np.random.default_rng(seed).normal(size=(rows, 5)).T.copy()
    a[1:] += 1.5 * c[:-1]
    y[2:] += a[1:-1] - b[:-2]
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": y, "z": z})


@pytest.fixture(scope="session")
def driven():
    return _driven


@pytest.fixture
def climate():
    """Monthly, with a strong annual cycle and a trend in y."""
    frame, months = _driven(1200), np.arange(1200)
    frame["y"] += 280 + 10 * np.cos(2 * np.pi * months / 12) + 0.02 * months
    frame["a"] += 5 * np.sin(2 * np.pi * months / 12)
    return frame.set_index(pd.date_range("1901-01", periods=1200, freq="MS", name="time"))


@pytest.fixture
def weather():
    """The sky is a class that follows yesterday's pressure."""
    pressure, wind = np.random.default_rng(0).normal(size=(2, 1500))
    sky = np.array(["rain", "=cloud", "soleil d'été"])[np.digitize(np.roll(pressure, 1), [-0.5, 0.5])]
    days = pd.date_range("2001-01-01", periods=1500)
    return pd.DataFrame({"date": days, "pressure": pressure, "wind": wind, "sky": sky})
