"""The index and de-duplication."""
