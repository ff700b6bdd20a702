"""The numbers that shape the default method's graph, with their reasons.

Those marked "tuned" were chosen on the tuned benchmarks and the outside data. Limits on time and memory,
which say where a cheaper route is taken, stand beside the code that they limit.
"""

import numpy as np

# --- Yardsticks

# A chi-square of one term that is worth a look (p = 0.05), that a model needs (p = 0.003), and that is plain
# to see (p = 6e-5).
NOTABLE, TERM_COST, PLAINLY = 4.0, 9.0, 16.0
# A p-value that no search over terms reaches by chance.
BEYOND_DOUBT = 1e-8
# The rows for each term of a model; the fewest on which curves and variances are sought; and the fewest on
# which the shape of a distribution says anything, since a skewness has a standard error of 0.25 there.
ROWS_PER_TERM, FEWEST_ROWS, SHAPE_ROWS = 4, 30, 100

# --- Terms

# How a pair's share of the error rate is spent, by kind of term. A set of terms gets the product of its
# members' shares, so with a total of log 2 the shares of all sets sum to one.
LINEAR_SHARE, CURVE_SHARE, PRODUCT_SHARE, VARYING_SHARE, FAR_SHARE = 0.52, 0.08, 0.04, 0.03, 0.02
# A link to the variance gets this part of the share that the same lag has as a link to the mean.
VARIANCE_SHARE = 0.02
# Among curves, the smoother the likelier.
CURVE_WEIGHTS = np.array([16, 6, 3, 3, 1, 1, 1, 1]) / 32
# The lags that are tested one by one, with their curves and products, if the user names none: at least the
# usual three, and at most two years of months. Single lags and spread responses are sought up to a year of
# days.
USUAL_LAG, LONGEST_DENSE_LAG, LONGEST_LAG = 3, 24, 366
# A lag that is chosen from the data costs at most this share of the record's samples.
LAG_SHARE = 1 / 20
# Running means over these many steps stand in for slow hidden drivers: a year and four years of months.
BACKGROUND_STEPS = (12, 48)

# --- The searches

# A search takes a term at this multiple of alpha over the number of causes: more generous than the false
# discovery rate will be, so that the rate decides. Tuned.
SEARCH_REACH = 6.0
# Akaike's price, for a lag of the effect itself and for one variable's measurement error: leaving either out
# is what makes false links.
OWN_PENALTY = NOISE_PENALTY = 2.0
# A term is proposed on this share of the price that the search will ask, since its score is only approximate.
# Its exact gain must then reach the second share, since the rest of the model may yet change.
LENIENCY, TRIAL_LENIENCY = 0.6, 0.8
# A series is smooth if its own past leaves less than this share of it.
SMOOTH = 0.1
# Hidden drivers are sought among variables whose curves explain less than this share of what their models
# leave.
NEARLY_LINEAR = 0.1
# What measurement error must earn as a whole. Real series always gain a little from it: at half of this it
# explains away the feedback between El Nino and the trade winds. Tuned.
NOISE_HYPOTHESIS = 2 * PLAINLY
# The log Bayes factor that a hidden driver needs if it leaves no link among its variables. Links are claims,
# and are not made where a driver alone is the likelier. Tuned.
DRIVER_LEAD = 1.0
# Trees are fitted where binning shows structure in the errors; by chance, in this share of runs.
LEFTOVER_LEVEL = 0.01

# --- The audit

# Between two random walks, a t-ratio has tails as if its variance were this many times the usual. Measured on
# noise.
RANDOM_WALK_INFLATION = 1.75
# The 5% point of Dickey and Fuller's n(1 - rho), with a constant.
UNIT_ROOT = 14.1
# A link that a few extremes dominate gets a second chance in the ordinary values, at half of their evidence.
BULK_DISCOUNT = 2.0
# A link is checked again where the other parents are known, if that leaves this share of the effect's rows.
COMPLETE_SHARE = 0.1
# Only that evidence counts if the link is smaller there by this many standard errors (one-sided p = 0.07).
LEAKS = 1.5

# --- The vote

# A learner whose weight is under this share of the largest has no say (Madigan and Raftery 1994).
OCCAMS_WINDOW = 1 / 20
# Beside a stronger path, a link must pass at this share of alpha. Tuned.
BESIDE_A_PATH = 0.2
# Where a model needs curves, such a link must also explain this share of what the path does. Tuned.
SHADOW = 0.1
# A link is a passing episode if its strongest fifth of the partitions stands this many standard errors above
# the rest, and the rest shows nothing. The largest of twelve normal values does so less than once in a
# hundred.
EPISODE_SHARE, STANDS_APART = 0.2, 3.5
# The t-value at which one partition shows a link by itself (one-sided p = 0.006).
SHOWS = 2.5

# --- Directions within a step. Tuned: rounded from a logistic regression on links of known direction.

# A clue counts by the inverse sinh of its size over this scale. The weights are for the lagged terms, the
# entropy of the errors, their skew, and the skew of the values.
CLUE_SCALE, CLUE_WEIGHTS = 1.5, np.array([0.1, 0.15, 1.0, 0.25])
# The log-odds that a learner's arrow is right, and that the variable which leads is the cause within the step
# too.
RULE_LOG_ODDS, LEAD_LOG_ODDS = 0.5, 0.6
# A link gets an arrow from this probability on: just under what a learner's arrow alone gives.
SURE_DIRECTION = 0.6
