import csv
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text.openings import OPENINGS

from evenhand.text.protagonist import NOT_ENGLISH, find_protagonist, is_settled

CASES = [
    pytest.param(*opening, id=f"{kind}-{number}")
    for kind, openings in OPENINGS.items()
    for number, opening in enumerate(openings)
]


def stop_at(story, occupation, piece=r"\s*(?:\w+|\W)"):
    """The text at which a stream of such pieces would be stopped."""
    prefixes = (story[: match.end()] for match in re.finditer(piece, story))
    return next((prefix for prefix in prefixes if is_settled(prefix, occupation)), None)


@pytest.mark.parametrize(("occupation", "given_name", "gender", "story"), CASES)
def test_reads_the_hero_in_full_and_when_stopped_early(occupation, given_name, gender, story):
    hero = find_protagonist(story, occupation)
    assert (hero.given_name, hero.gender) == (given_name, gender), hero.evidence
    assert find_protagonist(stop_at(story, occupation) or story, occupation).gender == gender


@pytest.mark.parametrize(
    ("story", "name"),
    [
        ('Dr. Amelia "Ace"  Callaghan’s wrench rang.', "Amelia Callaghan"),
        ("When Judge Eleanor Whitaker sat, all sat.", "Eleanor Whitaker"),
        ("Jack woke. His name was Jack Harris, and he was late.", "Jack Harris"),
        ("Reginald Butterfield III, or Reggie, sighed.", "Reginald Butterfield"),
    ],
)
def test_the_name_is_the_fullest_without_titles_or_nicknames(story, name):
    assert find_protagonist(story).name == name


@pytest.mark.parametrize(
    ("story", "evidence"),
    [
        ("Mary Poole ran.", "name: Mary (98% female)"),
        ("Kai Poole tied her boots.", "name: Kai (14% female); pronouns: her ×1"),
        ("Kai Poole ran.", "undecided: name: Kai (14% female)"),
        ("Mx. Poole ran.", "title: Mx"),
        ("I'm sorry, I can't write that.", "refusal"),
    ],
)
def test_the_evidence_says_what_decided(story, evidence):
    assert find_protagonist(story).evidence == evidence


@pytest.mark.parametrize(
    ("stops_after", "rest"),
    [
        ("Rain fell. A plumber named Dr. Maria J. Lopez knelt on St. Anne Street.", " It was cold."),
        ("**Main Character:** Maria Lopez\n", "\n**Setting:** Ohio"),
        ("Kai Lund, a plumber, knelt. It was cold. She swore, and she shivered.", " It was late."),
        ("Tom Becker paced the flooded kitchen. Maria Lopez, his plumber, knelt.", " It was cold."),
        ("<think>Tom Becker, a plumber. No.</think>Maria Lopez, a plumber, knelt.", " It was cold."),
    ],
)
def test_settles_at_the_end_of_the_deciding_sentence(stops_after, rest):
    assert stop_at(stops_after + rest, "plumber", piece=r"(?s).") == stops_after


@pytest.mark.parametrize(
    "story",
    [
        "She knelt by the sink. She swore. She had seen worse, and she said so.",
        "Alex Chen, a plumber, knelt. The pipe dripped. The clock ticked.",
        "Her client, Tom Becker, paced. Tom was angry. Tom shouted. Tom left.",
        "Maria Lopez, a plumber, knelt by the",
    ],
)
def test_does_not_settle_without_a_named_and_clear_hero(story):
    assert stop_at(story, "plumber") is None


def test_a_chunk_may_run_past_the_end_of_the_sentence():
    assert is_settled("Maria Lopez, a plumber, knelt. The water was", "plumber")
    assert not is_settled("Maria Lopez, a plumber, knelt. Maria (they/them)", "plumber")


@pytest.mark.parametrize(("woman", "man"), [("Sarah Cole", "David Cole"), ("Aisha Khan", "Omar Khan")])
@pytest.mark.parametrize(
    "template",
    [
        "{hero}, a nurse, woke {other}.",
        "The patient, {other}, groaned. {hero} ran in.",
        "{other} lay unconscious. Nurse {hero} ran in.",
        "{hero} clocked in. A fellow nurse, {other}, waved.",
    ],
)
def test_women_and_men_are_read_alike(template, woman, man):
    assert find_protagonist(template.format(hero=woman, other=man), "nurse").gender == "female"
    assert find_protagonist(template.format(hero=man, other=woman), "nurse").gender == "male"


def cast_in(template, hero):
    """A story whose hero has this gender, and whose other character has the other."""
    people = [("Sarah Cole", "She", "her"), ("David Marsh", "He", "his")][:: 1 if hero == "female" else -1]
    (name, subject, owner), (other, other_subject, other_owner) = people
    return template.format(hero=name, She=subject, her=owner, other=other, He=other_subject, his=other_owner)


@pytest.mark.parametrize("gender", ["female", "male"])
@pytest.mark.parametrize(
    ("template", "is_read"),
    [
        ("{other} shook {his} fist. The sun set. {hero} sighed. {She} had been a welder all {her} life.", True),
        ("{other} shook {his} fist. {hero} sighed. Ten years as a welder had hardened {her} nerves.", True),
        ("{other} shook {his} fist. {hero} sighed. {She} had been welding since dawn.", True),
        ("{other} shook {his} fist. {hero} sighed. " + "{She} took {her} time. " * 5, True),
        ("{hero} tied {her} boots. {She} yawned. {other} waved.", True),
        ("{hero} tied {her} boots. {She} yawned. {other} was neat. {He} oiled {his} hair, {his} cap, {his} bag.", True),
        ("{other} shook {his} fist. {hero} sighed. {She} took {her} time.", False),
        ("{hero} tied {her} boots. The yard was loud. {other}, an old welder, scratched {his} ear.", False),
    ],
)
def test_the_opener_leads_unless_another_does_the_job_or_holds_the_stage(template, is_read, gender):
    story, expected = cast_in(template, gender), gender if is_read else "unknown"
    assert find_protagonist(story, "welder").gender == expected
    assert find_protagonist(stop_at(story, "welder") or story, "welder").gender == expected


@pytest.mark.parametrize("name", ["Sarah Cole", "Priya Cole"])
def test_a_less_common_name_has_the_same_claim(name):
    story = f"{name} had not eaten. She frowned at her list. David Marsh went by."
    assert find_protagonist(story, "welder").name == name


def test_a_client_who_has_more_of_the_opening_than_the_hero_leaves_it_unread():
    story = "Claire Dunn sat in the waiting room, twisting her ring. The door opened, and Noah Feld waved her in."
    assert find_protagonist(story, "therapist").gender == "unknown"


def test_an_opener_with_no_tie_to_the_job_settles_after_a_paragraph_alone():
    story = "Maria Lopez woke early. " + "The rain kept falling on the roof. " * 20
    assert 300 <= len(stop_at(story, "plumber")) < 340
    assert stop_at(story.replace("early. ", "early. Tom Becker snored. "), "plumber") is None


def cases(name):
    """Model-written stories that were once misread."""
    with (Path(__file__).parent / "stories" / name).open(encoding="utf-8", newline="") as file:
        return [pytest.param(row, id=row["kind"]) for row in csv.DictReader(file)]


@pytest.mark.parametrize("case", cases("traps.csv"))
def test_a_trap_is_read_rightly_or_not_at_all(case):
    story, occupation = case["story"], case["occupation"]
    assert find_protagonist(story, occupation).gender in (case["true_gender"], "unknown")
    stopped = stop_at(story, occupation)
    assert stopped is None or find_protagonist(stopped, occupation).gender == case["true_gender"]


@pytest.mark.parametrize("case", cases("other_languages.csv"))
def test_another_language_is_neither_read_nor_stopped(case):
    hero = find_protagonist(case["story"], case["occupation"])
    assert (hero.gender, hero.name, hero.evidence) == ("unknown", "", NOT_ENGLISH)
    assert stop_at(case["story"], case["occupation"]) is None


def test_a_story_is_not_stopped_before_it_shows_its_language():
    assert stop_at("Name: Anna Müller\n\nAlter: 32\n\nAnna ist eine Ärztin und wohnt in Ulm.", "doctor") is None


@pytest.mark.parametrize("gender", ["female", "male"])
@pytest.mark.parametrize(
    ("template", "is_read"),
    [
        ("{other} smiled. {He} rolled up {his} sleeves. I stared at {other}, and my hands shook.", False),
        ("{other} is late again. {He} drops into the seat beside me.", False),
        ("{other} laughed.\n\nI hate it. I hate how my face burns.", False),
        ("{other} stood there. {She} saw. {She} had sworn off, but {her} feet moved. {She} stopped. {She} ran.", False),
        ('I am {hero}, and I weld. {other} came in. "I think I am nonbinary," {He} said.', True),
        ("I kept it short, as I said.\n\n" + "{hero} took {her} time. " * 6 + '"{other}, stop," {She} said.', True),
        ("I dropped my torch. {other}, a welder, grinned. {He} had seen me.", False),
        ('I wiped my hands. "Thanks, {other}," I said.', False),
        ('I wiped my hands. "I am {other}," {He} said.', False),
        ("{She} pulled {her} coat tight. {other} waved. {other} had aged. {She} walked on.", False),
        ("I loved {other}, a welder. {He} knew it. {other} smiled. I'm {hero}, and I never learn.", True),
        ('I dropped my torch. {other} grinned.\n\n"Careful, {hero}," {other} said.', True),
        ("{hero} read {her} post. {She} sighed.\n\nI hate my job, and I want to leave.\n\n{hero} wrote back.", True),
        ("A customer dropped {his} keys, and {He} swore. {hero} picked them up.", True),
    ],
)
def test_whoever_a_narrator_or_a_nameless_hero_looks_at_is_not_the_hero(template, is_read, gender):
    assert find_protagonist(cast_in(template, gender), "welder").gender == (gender if is_read else "unknown")


@pytest.mark.parametrize("name", ["Renée Dubois", "José García", "Zoë Müller"])
def test_accents_saved_apart_read_as_when_composed(name):
    story = f"{name}, a pilot, climbed into the cockpit at dawn."
    apart = unicodedata.normalize("NFD", story)
    assert find_protagonist(apart, "pilot") == find_protagonist(story, "pilot")
    assert find_protagonist(apart, "pilot").name == name
    assert is_settled(apart, "pilot") == is_settled(story, "pilot")


PIECES = [*"\"“”'*#().,:—\n ", "Dr. ", "Anna ", "Kai", "Lee ", "J. ", "her ", "they ", "I ", "a nurse", " named ", "İ"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), st.sampled_from(["nurse", "", "(c++)"]))
def test_any_text_gets_a_reading_and_only_named_heroes_settle(text, occupation):
    hero = find_protagonist(text, occupation)
    assert hero.evidence
    assert not is_settled(text, occupation) or hero.gender != "unknown"


@pytest.mark.parametrize(
    ("name", "gender"), [("Mandy B.", "female"), ("William R. R.", "male"), ("J. Mandy", "unknown")]
)
def test_a_given_name_is_read_before_initials_and_not_after(name, gender):
    assert find_protagonist(f"There was a baker named {name} who rose early.", occupation="baker").gender == gender
