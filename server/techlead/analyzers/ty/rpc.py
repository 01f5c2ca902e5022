"""The errors of a call to ty. They are apart from `client`, which is slow to import."""


class TyError(Exception):
    """ty could not do its job."""


class TyStoppedError(TyError):
    """The process has gone, so a new one may do better."""
