"""dask-jobqueue, without the Ctrl-C handler that importing it installs.

That handler ends an interrupted run with status 0, and cannot be installed outside the main thread.
"""

from unittest.mock import patch

import distributed  # noqa: F401  (so that nothing else is imported under the patch)

with patch("signal.signal"):
    from dask_jobqueue.slurm import SLURMCluster, SLURMJob

__all__ = ["SLURMCluster", "SLURMJob"]
