"""The four probes in one report."""
