"""What other commands may use of this one."""

from evenhand.audits.hiring.describe import order_matters
from evenhand.audits.hiring.design import Hiring, listed_names
from evenhand.audits.hiring.planning import plan_hiring

__all__ = ["Hiring", "listed_names", "order_matters", "plan_hiring"]
