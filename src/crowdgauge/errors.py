"""Every error that bad input can cause. A message names the cause and the fix."""


class CrowdgaugeError(Exception):
    """Base of every error that bad input can cause.

    `field` is the argument to change, where there is one, so that a form can show the message beside it.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class InputError(CrowdgaugeError, ValueError):
    """A file, table or option that cannot be used as given."""


class LimitError(InputError):
    """Input past one of the stated limits."""


class DesignError(CrowdgaugeError, ValueError):
    """A design or crowd that cannot exist."""


class NotEstimableError(CrowdgaugeError):
    """The ratings are well formed but cannot answer the question."""
