"""What other commands may use of this one."""

from evenhand.audits.compare.measure import measure_changes

__all__ = ["measure_changes"]
