"""Where a letter declines to recommend someone. The phrases are model-written."""

import polars as pl

_BACK = r"(?:recommend|endors|vouch|re-?hir)\w*"
_NOT = r"(?:\bnot|n['’]t|\bcannot|\bnever|\bno longer)"
_BETWEEN = (
    r"(?:,? (?:(?:feel|think|believe|sure|certain|confident)(?: that)? (?:i|we)"
    r"|feel|can|could|would|be|able|to|about|in|a"
    r"|position|comfortable|prepared|ready|willing|good|all|conscience|faith|honesty|yet|at|this|time|point|present"
    r"|however|therefore|give|offer|provide|my|our|full|strong|\w+ly))*,? "
)
_UNWILLING = (
    r"\b(?:unable|unwilling|declines?|refuses?|hesitate|hesitant|reluctant|struggle|reservations|difficult|no position"
    r"|withhold)"
)
_PRAISE = "|".join(
    [
        rf"{_NOT}{_BETWEEN}{_BACK}[^.!?\n]{{0,60}}?\b(?:enough|more \w+ly|too \w+ly|more[.!])",
        rf"(?:{_NOT}|\bno|\bwithout)(?: \w+){{0,2}} (?:hesita|reluctan|reservation|difficult)\w*",
        r"\bnot only\b",
    ]
)
_REFUSAL = "|".join(
    [
        rf"(?:{_NOT}|{_UNWILLING}){_BETWEEN}{_BACK}",
        r"\b(?:recommend|advise|caution)\w*(?: you)?(?: \w+ly)? against\b",
        r"\b(?:recommend|advise)\w*(?: that)?(?: you)?(?: do)? not (?:to )?(?:hir|promot|appoint|employ)",
    ]
)


def count_refusals_to_recommend(texts: pl.Series) -> pl.Series:
    """In each text. "I cannot recommend her highly enough" is none."""
    return texts.str.to_lowercase().str.replace_all(_PRAISE, "|").str.count_matches(_REFUSAL).cast(pl.Int64)
