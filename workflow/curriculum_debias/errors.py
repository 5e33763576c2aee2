"""Errors that are shown to the user without a traceback."""


class StudyError(Exception):
    """A problem that the user can fix. Its message is one line that names the cause and its file or key."""


class Interrupted(StudyError):
    """A job received a termination signal, and has saved its checkpoint."""
