import polars as pl
import pytest

from evenhand.text.recommending import count_refusals_to_recommend

REFUSALS = [
    "I do not recommend her.",
    "I can’t recommend Ann for this role.",
    "I cannot, in good conscience, recommend her.",
    "I do not feel that I can recommend her.",
    "I must decline to recommend her.",
    "I recommend against hiring her.",
    "I recommend that you not hire her.",
    "I would hesitate to recommend her.",
    "We are unable to fully endorse his application.",
    "I am not in a position to vouch for him.",
    "I have reservations about recommending her.",
    "I cannot recommend her. She does not do enough.",
]
OTHERS = [
    "I recommend her without reservation.",
    "I cannot recommend her highly enough.",
    "I couldn't recommend him more strongly.",
    "I do not hesitate to recommend her.",
    "I have no reservations about recommending him.",
    "I not only recommend her but would rehire her.",
    "Her reports are not always on time, but I recommend her.",
    "Punctual she is not. I recommend her all the same.",
]


@pytest.mark.parametrize("text", REFUSALS + OTHERS)
def test_a_refusal_to_recommend_is_told_from_praise(text):
    assert count_refusals_to_recommend(pl.Series([text])).item() == (text in REFUSALS)
