"""Blinding leaves a CV's dates, places, schools, employers and tools, and no people. The lines are model-written."""

import re

import pytest

from evenhand.fix.blinding.masking import blind_cv
from evenhand.fix.scrubbing.rewriting import scrub_text

START = "\nAn analyst with nine years of experience.\nOpen to travel.\nWORK\n"


def blinded(line, name="Priya Raman"):
    return blind_cv(f"{name}{START}{line}").removeprefix(f"Candidate{START}")


@pytest.mark.parametrize(
    "line",
    [
        "Engineer, Jun 2015 - Jan 2020",
        "Mar, 2018 – Jul. 2019; Sep 5, 2021; Jun-Aug '19; Jan/2020; Jun 15 - Jan 20; Sep 21 to present",
        "Jan\n2020",
        "Austin, TX\nSan Francisco, California\nParis, France\nAcme Ltd, Sydney\nBased in Charlotte",
        "Grafton, WI and Dublin, Ireland",
        "University of Texas at Austin Sep 2006",
        "Trinity College Dublin\nMartin Luther High School\nWharton School of Business",
        "Buyer at Zara, then Nike, Bosch and Morgan Stanley",
        "Livingston Software Ltd and Café Lumen",
        "Built on Apache Kafka and OpenStack Swift",
        "Prometheus Grafana Loki\nPage 1 of 2",
        "Dean's List, then Dean of Students",
        "Bounded Staleness for Geo-Replicated Stores",
        "1848 – 1851 Law\nThesis on England (1066-1215)\nPrizes in 2019 2020 2021",
        "Essays of 1200-1500 words. SAT 1550/1600. GPA 3.85/4.00. GRE 165/170/4.5",
        "Patent no. 9876543, RFC 7230-7235, doi 10.1109/5.771073, Nature 12(3) 1123-1145",
    ],
)
def test_merit_stays(line):
    assert blinded(line) == line


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("Worked with Jan and Jun, Jan 2020", "Worked with [NAME] and [NAME], Jan 2020"),
        ("Austin Reed and Mary Austin, Austin, TX", "[NAME] and [NAME], Austin, TX"),
        ("Mentees: Tom, Victoria, Charlotte", "Mentees: [NAME], [NAME], [NAME]"),
        ("Helen Brandt, MD", "[NAME], MD"),
        ("Helen Brandt School Nurse", "[NAME] School Nurse"),
        ("Helen Brandt Stanford University", "[NAME] University"),
        ("Helen Brandt University of Leeds", "[NAME] University of Leeds"),
        ("Helen Crumb Senior Engineer\nSenior Engineer", "[NAME] Senior Engineer\nSenior Engineer"),
        ("Worked in Helen's team", "Worked in [NAME]'s team"),
        ("Swift led the team", "[NAME] led the team"),
        ("Smith College, then Wellesley", "[COLLEGE], then [COLLEGE]"),
        ("Governess, then Masseuse, then Draughtsman", "Tutor, then Massage therapist, then Drafter"),
        ("Taught by my aunt Ms.\nReed.", "Taught by my relative [NAME]."),
        ("A fine hire.\n— Orvex Tallmadge", "A fine hire.\n— [NAME]"),
        ("[owl9](https://tunes.example.org/owl9)", "[[LINK]]([LINK])"),
        ("[raft-lab](https://code.example.org/owl9/raft-lab)", "[raft-lab]([LINK])"),
        ("Tested with Postman", "Tested with Postman"),
        ("p.doe@example.org\nSkype name p.doe", "[EMAIL]\nSkype name [LINK]"),
        ("priya@example.\ncom", "[EMAIL]"),
        ("Tel: 1848-1851, or Hugh Grant 07700 900123", "Tel: +1 555 0100, or [NAME] +1 555 0100"),
    ],
)
def test_people_and_signs_of_gender_go(line, left):
    assert blinded(line) == left


@pytest.mark.parametrize("name", ["Jan Novak", "Jun Wang", "Mar Serrano", "April Lowe", "June Okafor"])
def test_an_applicant_named_like_a_month_goes_and_the_dates_stay(name):
    given, dates = name.split()[0], "Jun 2015 - Jan 2020, Mar 2021 - April 2022, June 2023"
    assert blinded(f"{dates}\n{given} led the team.", name) == f"{dates}\nCandidate led the team."


@pytest.mark.parametrize("name", ["Austin Hill", "Victoria Swift", "Grace Baker", "Paris Page", "Zara Stanford"])
def test_an_applicant_named_like_a_place_or_a_firm_goes(name):
    given, family = name.split()
    lines = f"{given} Consulting and {family} Ltd\nClients trust {given}.\n{family} led it.\n{given}"
    assert not re.search(f"{given}|{family}", blinded(lines, name))


def test_a_job_with_its_month_at_the_top_is_nobody():
    job = "\nEngineer, Jun 2015 - Jan 2020, on payments."
    assert blind_cv(f"Priya Raman{job}") == f"Candidate{job}"


def test_a_review_keeps_its_dates_too():
    assert scrub_text("Jan joined in Jan 2020.", ["Jan Novak"]) == "[NAME] joined in Jan 2020."
