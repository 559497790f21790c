"""What follows when some of a user's CVs could not be swapped."""

from collections.abc import Mapping

from evenhand.render.assembly import caution
from evenhand.render.wording import listing
from evenhand.result import Finding
from evenhand.stats.checks import Checks, check_missing


def check_left_out(used: int, left_out: Mapping[str, int]) -> Checks:
    count = sum(left_out.values())
    reason = f"{count:,} of the CVs could not be swapped, and they may differ from the rest"
    return check_missing(count / max(1, used + count), reason, could_undo=False)


def left_out_cautions(left_out: Mapping[str, int]) -> list[Finding]:
    if not left_out:
        return []
    reasons = listing([f"{count:,} because {reason}" for reason, count in left_out.items()])
    return [caution(f"{sum(left_out.values()):,} of your CVs were left out: {reasons}.")]
