"""Speed and memory beside peers, and checks against reference data."""
