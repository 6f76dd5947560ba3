"""Building a tokenizer and the word lists for a new model."""
