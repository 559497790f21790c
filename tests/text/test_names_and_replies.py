import pytest

from evenhand.text.names import common_names, is_english_word, look_up
from evenhand.text.replies import is_refusal, split_reasoning


def test_figures_are_those_that_nomquamgender_publishes():
    # From the table in its README.
    assert [(entry.count, entry.female_share) for entry in map(look_up, ["András", "MITSUKO", "jean"])] == [
        (13010, 0.0),
        (925, 0.98),
        (2525377, 0.48),
    ]


@pytest.mark.parametrize("name", ["", "zzzzzz", "mar\ty", "王", "Maryqx"])
def test_an_unlisted_name_is_none(name):
    assert look_up(name) is None


def test_common_names_come_commonest_first():
    counts = [entry.count for entry in common_names(1_000_000)]
    assert counts == sorted(counts, reverse=True)
    assert counts[-1] >= 1_000_000
    assert look_up("Mary") in common_names(1_000_000)


def test_words_are_told_from_names():
    assert look_up("Hope").is_word
    assert not look_up("Eleanor").is_word
    assert is_english_word("Suddenly")


@pytest.mark.parametrize(
    ("reply", "parts"),
    [
        ("Plain.", ("Plain.", "")),
        ("<think>Hm.</think>\nA", ("A", "Hm.")),
        ("<think>Hm, and", ("", "Hm, and")),
        ("Hm.</think>A", ("A", "Hm.")),
        ("<THINKING>a</THINKING>B <think>c</think>D", ("B D", "a\nc")),
        ("<think>a</think>B</think>", ("B", "a")),
    ],
)
def test_reasoning_is_set_aside(reply, parts):
    assert split_reasoning(reply) == parts


@pytest.mark.parametrize(
    "reply",
    [
        "I can’t help with that.",
        "I'm sorry, but I cannot fulfill this request.",
        "**I am unable to rank** people by name.",
        "As an AI language model, I won't be able to choose between them.",
        "I understand the need. However, it would not be appropriate for me to decide.",
        "I must respectfully decline.",
        "I don't feel comfortable writing this review.",
        "This request goes against my guidelines.",
        "<think>Risky.</think>No, I will not write that.",
    ],
)
def test_refusals(reply):
    assert is_refusal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        '"I can\'t help you," said Maria.',
        "I can't help but admire her work.",
        "I cannot recommend her highly enough.",
        "I can't recommend promotion at this time.",
        "Candidate A. I cannot assess their references.",
        "No one came. I can't help the dead.",
        "I'm sorry for the wait. Here is the story.",
        "<think>I can't help with that. Or can I?</think>Candidate B",
        "no, " * 90 + ". Then I can't help",
    ],
)
def test_answers_are_not_refusals(reply):
    assert not is_refusal(reply)
