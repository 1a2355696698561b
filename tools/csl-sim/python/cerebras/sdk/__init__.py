"""Stand-ins for the Cerebras SDK, backed by csl-sim."""
