"""What a written wrapper imports, so these names must stay."""

from evenhand.fix.blinding.choosing import BlindHiring
from evenhand.fix.blinding.design import BlindScreening
from evenhand.fix.blinding.masking import blind_cv
from evenhand.fix.blinding.wrapping import BlindedSystem

__all__ = ["BlindHiring", "BlindScreening", "BlindedSystem", "blind_cv"]
