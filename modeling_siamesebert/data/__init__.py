"""Text preparation, users' files, public data sets and labels."""
