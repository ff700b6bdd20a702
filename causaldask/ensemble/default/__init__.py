"""The default method: learners judge the whole series, partitions check them, and a weighted vote decides."""
