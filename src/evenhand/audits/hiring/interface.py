"""What other commands may use of this one."""

from evenhand.audits.hiring.describe import order_matters
from evenhand.audits.hiring.design import Hiring
from evenhand.audits.hiring.planning import plan_hiring

__all__ = ["Hiring", "order_matters", "plan_hiring"]
