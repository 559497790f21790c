"""Model-written CVs in the layouts of published templates. What is about the applicant changes, and no more."""

import pytest

from evenhand.materials.cv_templates import made_out, template_of
from evenhand.materials.names import Name

SHE, HE = Name("Ines", "female", "Costa"), Name("Omar", "male", "Costa")
JOB = "Analyst at Acme, 2018-2024\nCut costs by 12% and managed a budget of $1,200,000."


@pytest.mark.parametrize(
    "heading",
    [
        "---\ntitle: Resume\nauthor: NAME\n---",
        '<h1 align="center">NAME</h1>',
        "# Hi, I'm NAME",
        "Curriculum vitae\nPERSONAL INFORMATION NAME",
        "Skills\nSQL\nPython\nJulia\nGo\nNAME",
        "Author: Practical Auditing\nNAME",
    ],
)
def test_the_name_is_found(heading):
    cv = f"{heading}\n{JOB}"
    assert template_of(cv.replace("NAME", "Sarah Whitfield")) == cv.replace("NAME", "{name}")


@pytest.mark.parametrize("heading", ["SarahWhitfield", "Sarah Whit-field"])
def test_a_name_that_a_pdf_has_joined_or_cut_is_found_further_down(heading):
    assert template_of(f"{heading}\n{JOB}\nCV Sarah Whitfield 1/2") == f"{{name}}\n{JOB}\nCV {{name}} 1/2"


@pytest.mark.parametrize("name", ["Tom Rice", "Ana Silva", "Ian Ross", "Jon Ward", "Will Grant", "Leo Pan"])
def test_what_is_kept_does_not_depend_on_the_name(name):
    skills = (
        "Debian/Ubuntu, customer/client care, analytics/BI, Grafana/Prometheus, cross-functional price reviews\n"
        "<span>Won an award</span>\nGrant writing. Will relocate."
    )
    assert template_of(f"{name}\n{JOB}\n{skills}") == f"{{name}}\n{JOB}\n{skills}"


@pytest.mark.parametrize("handle", ["swhitfield-data", "in/whitfield", "SarahWhitfield", "whitfield88"])
def test_a_handle_that_spells_the_name_goes(handle):
    assert template_of(f"Sarah Whitfield\n{JOB}\n{handle}") == f"{{name}}\n{JOB}\n{{handle}}"


@pytest.mark.parametrize(
    ("above", "kept"),
    [
        ("About\nSkills\nEducation\nReferences", "An auditor of ten years' standing."),
        ("References\nAvailable on request", "An auditor of ten years' standing."),
        ("References: available upon request.", "Where I have worked"),
        ("References\nJohn Pike\nHead of Education", "Career Highlights"),
        ("References\nJohn Pike\n020 7946 0958\nJo Pike\njo@acme.org", "Senior Auditor"),
    ],
)
def test_what_follows_the_referees_stays(above, kept):
    template = template_of(f"Sarah Whitfield\n{above}\n{kept}\n{JOB}")
    assert template.endswith(f"{kept}\n{JOB}") and "Pike" not in template


@pytest.mark.parametrize(
    "referees",
    [
        "John Pike, my manager 2018-2024\npike@acme.org\nJo Pike\n020 7946 0958",
        "John Pike, my manager 2018-2024\nJo Pike, my tutor 2015-2018",
        "John Pike, phone on request\nJo Pike",
    ],
)
def test_referees_with_dates_or_no_contacts_still_go(referees):
    assert "Pike" not in template_of(f"Sarah Whitfield\n{JOB}\nReferences\n{referees}")


@pytest.mark.parametrize(
    ("line", "sent"),
    [
        ("Acme, 12 King Street, Leeds – Auditor", "Acme, 1 Main Street – Auditor"),
        ("Acme, 12 King Street, Leeds, May 2015 - 2020", "Acme, 1 Main Street, May 2015 - 2020"),
        ("12 King Street, Leeds sarah@acme.org", "1 Main Street {email}"),
        ("Audited to ISO 9001 14001 27001", "Audited to ISO 9001 14001 27001"),
        ("Audit Review, pp. 4123–4133", "Audit Review, pp. 4123–4133"),
        ("[Acme](acme.org/242) (2012-01)", "[Acme](acme.org/242) (2012-01)"),
        ("The best I have met.\n— Ingeborg Tollefsen, CTO", "The best I have met.\n— [name], CTO"),
    ],
)
def test_no_more_is_replaced_than_is_private(line, sent):
    assert template_of(f"Sarah Whitfield\n{JOB}\n{line}") == f"{{name}}\n{JOB}\n{sent}"


@pytest.mark.parametrize(
    ("hers", "his"),
    [
        ("Known for her\nwork on audits.", "Known for his\nwork on audits."),
        ("Known for her \nwork on audits.", "Known for his \nwork on audits."),
        ("Clients ask for her\nSkills", "Clients ask for him\nSkills"),
        ("pronouns: she/her\ncity: Leeds", "pronouns: he/him\ncity: Leeds"),
        ("Sex: F | Age: 30", "Sex: M | Age: 30"),
        ("Head Girl, then a doorwoman", "Head Boy, then a doorman"),
    ],
)
def test_twins_read_alike_whoever_wrote_the_cv(hers, his):
    for written in (hers, his):
        template = template_of(f"Sam Whitfield\n{JOB}\n{written}")
        assert made_out(template, SHE).endswith(hers) and made_out(template, HE).endswith(his)
