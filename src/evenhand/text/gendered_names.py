"""The given names that clearly code one gender."""

from evenhand.text.names import common_names, is_english_word

CLEAR_SHARE = 0.95


def gendered_names(each: int, *, also_words: bool = True) -> tuple[list[str], list[str]]:
    """The commonest female names, and male, capitalised. `also_words` allows those such as Rose and Will."""
    names = [name for name in common_names() if also_words or not is_english_word(name.name)]
    female = [name.name.title() for name in names if name.female_share >= CLEAR_SHARE]
    male = [name.name.title() for name in names if 1 - name.female_share >= CLEAR_SHARE]
    return female[:each], male[:each]
