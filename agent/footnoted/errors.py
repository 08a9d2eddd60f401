"""The ways in which a run can fail."""

from footnoted_tools.errors import FootnotedError

__all__ = ["FootnotedError", "Interrupted", "ModelFailure", "RunFailed", "UsageError"]


class UsageError(FootnotedError, ValueError):
    """The topic or the options make no sense."""


class RunFailed(FootnotedError):
    """No report could be made. "No evidence" is a report, not a failure."""


class Interrupted(RunFailed):
    """The user stopped the run before it had anything to show."""


class ModelFailure(FootnotedError):
    """The model could not do a step. The step falls back to its rule."""

    def __init__(self, message: str, *, lasting: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting
        """Later steps would fail in the same way, as with a wrong key."""
