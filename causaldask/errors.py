"""The errors and warnings that users meet."""


class InputError(ValueError):
    """The data or an option cannot be used as given. The message names the cause and the fix."""


class ClusterError(RuntimeError):
    """The cluster cannot run the job. The message names the cause."""


class CausalDaskWarning(UserWarning):
    """Something that a reader of the result should know."""
