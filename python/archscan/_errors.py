"""Each error shows in a traceback by its public name."""


class Error(RuntimeError):
    """archscan could not be run, or refused its arguments. It is also the base of the other errors."""

    __module__ = "archscan"


class Incompatible(Error):
    """A package cannot run. The message is the report, which names the package and the fix."""

    __module__ = "archscan"


class NoAnswer(Error):
    """There is no GPU to judge for, or something could not be read or judged."""

    __module__ = "archscan"
