import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evenhand.fix.blinding import masking
from evenhand.materials import cv_applicants, cv_contacts, cv_nouns, cv_templates
from evenhand.text.scanning import RarePattern, letter_runs

RARE = {
    name: value
    for module in (cv_applicants, cv_contacts, cv_nouns, cv_templates, masking)
    for name, value in vars(module).items()
    if isinstance(value, RarePattern)
}
LATIN = st.characters(max_codepoint=0xFF, include_characters="’“•–")


@pytest.mark.parametrize("name", RARE)
@settings(max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_every_match_of_a_rare_pattern_holds_one_of_its_signs(name, data):
    rare = RARE[name]
    assert rare.may_be_in(rare.compiled.search(data.draw(st.from_regex(rare.compiled, alphabet=LATIN)))[0])


def test_signs_are_found_in_any_case():
    assert RarePattern("(?i)birth", signs="birth").sub("", "DATE OF BİRTH") == "DATE OF "
    assert letter_runs("Fiancée's, 2nd") == [b"fianc", b"e", b"s", b"nd"]
