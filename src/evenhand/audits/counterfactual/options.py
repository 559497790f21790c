"""The shared flags of the commands that swap names."""

from evenhand.options import RunOptions, TableOptions


class CounterfactualOptions(RunOptions, TableOptions, total=False):
    pass
