"""Loading a model and scoring with it."""
