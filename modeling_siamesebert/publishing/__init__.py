"""From a model to a repository that strangers can load."""
