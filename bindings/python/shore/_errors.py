"""One exception for each cause of failure."""


class Error(Exception):
    """Any failure of SHORE. The message says what failed, where, and what to do."""

    __module__ = "shore"  # Tracebacks and pickles should give the public name.

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = Error.__module__


class InvalidError(Error, ValueError):
    """A malformed argument, name or option."""


class ClosedError(InvalidError):
    """The store has been closed."""


class NotFoundError(Error, KeyError):
    """No such object, column or snapshot."""

    __str__ = Exception.__str__  # KeyError would quote the message as if it were the key.


class ExistsError(Error):
    """The target is already there."""


class MismatchError(Error, ValueError):
    """The datatype or shape is not the column's."""


class UnwrittenError(Error, LookupError):
    """Elements that were never written, and no `fill`."""


class TooSmallError(Error, ValueError):
    """The array given as `out` cannot hold the cells."""


class TooLargeError(Error, ValueError):
    """Past a stated limit, or a size that overflows."""


class DamagedError(Error):
    """Stored bytes are gone or fail their checksum."""


class NoSpaceError(Error):
    """A full disk, a quota or a file size limit."""


class NoMemoryError(Error, MemoryError):
    """An allocation failed."""


class IoError(Error):
    """Any other failure of the system or a backend."""


class TimedOutError(Error):
    """A wait passed its deadline."""


class BusyError(Error):
    """In use in a way that rules the call out, as a store that another host has open."""


class TooNewError(Error):
    """The store was made by a later version of SHORE."""


class BadConfigError(Error):
    """A configuration file, workflow or plugin cannot be used."""


class UnsupportedError(Error):
    """Well formed, but beyond this installation, as a dtype with no datatype is."""


class DeniedError(Error):
    """No permission."""


class ChangedError(Error):
    """The option `expect` or a revision does not match, or the data was replaced meanwhile."""


class UnreachableError(TimedOutError):
    """A daemon that owns the object, or might, does not answer."""


class ElsewhereError(Error):
    """Another daemon owns the object, and the call is `local`."""


BY_STATUS: dict[int, type[Error]] = {
    1: InvalidError,
    2: NotFoundError,
    3: ExistsError,
    4: MismatchError,
    5: UnwrittenError,
    6: TooSmallError,
    7: TooLargeError,
    8: DamagedError,
    9: NoSpaceError,
    10: NoMemoryError,
    11: IoError,
    12: TimedOutError,
    13: BusyError,
    14: TooNewError,
    15: BadConfigError,
    16: UnsupportedError,
    17: DeniedError,
    18: ChangedError,
    19: UnreachableError,
    20: ElsewhereError,
}
