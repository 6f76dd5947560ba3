"""The error for a user's mistake."""


class InputError(ValueError):
    """Something that the user can put right; the message says what and how, in one line."""
