"""Every number that shapes the default method's graph, with its reason.

Those marked "measured" were compared with their neighbours on the accuracy benchmarks. Limits on time and
memory, which only say where a cheaper route is taken, stand beside the code that they limit.
"""

import numpy as np

# How a pair's share of the error rate is spent, by kind of term. A set of terms gets the product of its
# members' shares, so with a total of log 2 the shares of all sets sum to one.
LINEAR_SHARE, CURVE_SHARE, PRODUCT_SHARE, VARYING_SHARE, FAR_SHARE = 0.52, 0.08, 0.04, 0.03, 0.02
# Among curves, the smoother the likelier.
CURVE_WEIGHTS = np.array([16, 6, 3, 3, 1, 1, 1, 1]) / 32

# A search takes a term at this multiple of alpha over the number of causes: more generous than the false
# discovery rate will be, so that the rate decides. Measured.
SEARCH_REACH = 6.0
# Akaike's price for a lag of the effect itself: leaving those out is what makes false links.
OWN_PENALTY = 2.0
# A term is proposed on this share of the price that the search will ask, since its score ignores collinearity.
LENIENCY = 0.6
# The rows for each term of a model, and the fewest on which shapes, variances or spectra are looked at.
ROWS_PER_TERM = 4
FEWEST_ROWS = 30
# A link is checked again where the other parents are known, if that leaves this share of the effect's rows.
COMPLETE_SHARE = 0.1

# The lags that are tested one by one, with their curves and products, if the user names none: at least the
# usual three, and at most two years of months. Single lags and spread responses are sought up to a year of days.
USUAL_LAG, LONGEST_DENSE_LAG, LONGEST_LAG = 3, 24, 366
# No lag is longer than this share of the record.
LAG_SHARE = 1 / 20
# Running means over these many steps stand in for slow hidden drivers: a year and four years of months.
BACKGROUND_STEPS = (12, 48)

# A chi-square of one term that counts as plain to see (p = 6e-5), and one that is worth a look (p = 0.05).
PLAINLY, NOTABLE = 16.0, 4.0
# Between two random walks, a t-ratio has tails as if its variance were this many times the usual. Measured.
RANDOM_WALK_INFLATION = 1.75
# The 5% point of Dickey and Fuller's n(1 - rho), with a constant.
UNIT_ROOT = 14.1
# A link that a few extremes dominate gets a second chance in the ordinary values, at this discount.
BULK_DISCOUNT = 2.0

# A learner whose weight is under this share of the largest has no say: Occam's window (Madigan and Raftery 1994).
OCCAMS_WINDOW = 1 / 20
# The first link must pass at alpha over this, which keeps unrelated series under alpha despite heavy tails. Measured.
FIRST_LINK = 1.1
# A same-step link gets an arrow if its direction is at least this probable.
SURE_DIRECTION = 0.6

# A link is a passing episode if its strongest fifth of the partitions stands this many standard errors above the
# rest, and the rest shows nothing. With under five partitions there is no such fifth.
EPISODE_SHARE, STANDS_APART = 0.2, 3.5

# A link to the variance gets this part of the share that the same lag has as a link to the mean.
VARIANCE_SHARE = 0.02
# The log-odds that an arrow of PCMCI+'s rules points the right way. Measured.
RULE_LOG_ODDS = 0.5
# What a hidden driver's effect on one variable, and one variable's measurement error, must earn. Measured.
NOISE_PENALTY = 2.0
SHAPE_ROWS = 100
# A term that a model plainly needs costs this much, in twice the log-likelihood.
TERM_COST = 9.0
# A link that halves where the other parents are known is refuted, if that is this many standard errors.
REFUTES = 1.5
# The t-value at which one partition shows a link by itself (p = 0.006).
SHOWS = 2.5
# Trees are fitted where binning shows structure in the errors; by chance, in this share of runs.
LEFTOVER_LEVEL = 0.01
LEAD_LOG_ODDS = 0.6
CLUE_SCALE, CLUE_WEIGHTS = 1.5, np.array([0.1, 0.15, 1.0, 0.25])
SHADOW = 0.1
NEARLY_LINEAR = 0.1
# What measurement error, or each driver, must earn as such: real series always gain a little from either.
HYPOTHESIS_PENALTY = 2 * PLAINLY
# A target whose own past leaves less than this share of its variance is smooth.
SMOOTH = 0.1
BEYOND_DOUBT = 1e-8
BESIDE_A_PATH = 0.2
