"""The page and its Space."""
