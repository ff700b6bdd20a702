"""Real records, and the forecasts that ours must match on them."""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from statsmodels.datasets import co2, elnino, macrodata, sunspots

VAR_LAGS = 6


def real_records() -> dict[str, tuple[pd.DataFrame, str]]:
    """Each with its target."""
    sst = elnino.load_pandas().data.drop(columns="YEAR").to_numpy().ravel()
    carbon = co2.load_pandas().data["1965":].resample("MS").mean()
    spots = sunspots.load_pandas().data["SUNACTIVITY"].to_numpy()
    economy = macrodata.load_pandas().data[["unemp", "infl", "tbilrate"]]
    return {
        "Nino 1+2, monthly": (_dated({"sst": sst}, "1950", "MS"), "sst"),
        "Mauna Loa CO2, monthly": (carbon, "co2"),
        "Sunspots, yearly": (_dated({"spots": spots}, "1700", "YS"), "spots"),
        "US unemployment, quarterly": (_dated(economy, "1959", "QS"), "unemp"),
    }


def reference_errors(frame: pd.DataFrame, target: str, leads: int) -> dict[str, np.ndarray]:
    """The RMSE by lead, on the latest quarter of the rows."""
    cut, column, months = len(frame) - round(len(frame) / 4), list(frame).index(target), frame.index.month
    anomalies = frame - frame[:cut].groupby(months[:cut]).mean().loc[months].to_numpy()
    spread, width = anomalies[:cut].std().to_numpy(), frame.shape[1]
    state = np.hstack([(anomalies / spread).shift(lag) for lag in range(VAR_LAGS)])
    var = RidgeCV(np.logspace(-2, 3, 11)).fit(state[VAR_LAGS - 1 : cut - 1], state[VAR_LAGS:cut, :width])
    y, state, errors = anomalies[target], np.nan_to_num(state), []
    for lead in range(1, leads + 1):
        state = np.column_stack([var.predict(state), state[:, :-width]])
        predictions = y.to_numpy() * y[:cut].autocorr(lead), state[:, column] * spread[column]
        errors.append([np.mean((y[cut:] - own[cut - lead : -lead]) ** 2) ** 0.5 for own in predictions])
    return dict(zip(("damped persistence", "a ridge VAR"), np.transpose(errors), strict=True))


def _dated(columns: object, start: str, step: str) -> pd.DataFrame:
    frame = pd.DataFrame(columns)
    return frame.set_index(pd.date_range(start, periods=len(frame), freq=step))
