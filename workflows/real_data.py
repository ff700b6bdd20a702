"""What leads what in the economy of the United States, by quarter from 1959 to 2009?

Usage: python real_data.py

The data ship with statsmodels, and are in the public domain. Skipper Seabold compiled them from FRED
(Federal Reserve Bank of St. Louis) and the Bureau of Labor Statistics.
"""

import numpy as np
from statsmodels.datasets import macrodata

import causaldask as cd

AMOUNTS = {"realcons": "consumption", "realinv": "investment", "realdpi": "income", "cpi": "prices"}
RATES = {"unemp": "unemployment", "tbilrate": "interest"}

# These series wander, so study their changes. GDP is left out: it is largely the sum of two of them.
levels = macrodata.load_pandas().data
changes = np.log(levels[list(AMOUNTS)]).join(levels[list(RATES)]).diff().rename(columns=AMOUNTS | RATES)

result = cd.discover(levels[["year", "quarter"]].join(changes))
print(result)
result.save("economy.png")
result.save("economy.html")
