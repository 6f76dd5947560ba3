"""The remote code: flat, and importing only numpy, torch and transformers."""
