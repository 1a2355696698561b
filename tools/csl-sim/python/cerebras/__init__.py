"""The namespace of the Cerebras SDK."""
