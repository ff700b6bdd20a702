"""One predictive model per block of rows: fitted by scikit-learn, kept and run as plain arrays."""
