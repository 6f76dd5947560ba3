"""The remote code: flat, and importing only torch and transformers."""
