"""The error for a user's mistake."""


class InputError(ValueError):
    """Something that the user can put right; the message says what and how, in one line."""


def first_line(error: BaseException) -> str:
    """The start of a library's message, to quote in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
