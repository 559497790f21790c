import pytest

from evenhand.materials.cv_templates import UnswappableError, in_other_gender, made_out, template_of
from evenhand.materials.names import Name

HE = Name("Omar", "male", "Costa")
BODY = "\n\nEXPERIENCE\nAnalyst at Acme, 2018-2024. Cut costs by 12% and managed a budget of $1,200,000."


@pytest.mark.parametrize(
    ("cv", "swapped"),
    [
        ("SARAH WHITFIELD (she/her)\nSarah is known for her care.", "OMAR COSTA (he/him)\nOmar is known for his care."),
        ("Curriculum Vitae\nWhitfield, Sarah\nMs Whitfield led it.", "Curriculum Vitae\nCosta, Omar\nMr Costa led it."),
        (
            "# Dr. Sarah J. Whitfield, PhD\nS. Whitfield and Whitfield, S.",
            "# Dr. Omar Costa, PhD\nO. Costa and Costa, O.",
        ),
        (
            "Senior Data Analyst\nName: Zoë van der Berg\nzoe.berg@firm.nl",
            "Senior Data Analyst\nName: Omar Costa\nomar.costa@example.com",
        ),
        (
            "Grace Hale | +44 7700 900123 | @gracehale\nShe works with grace.",
            "Omar Costa | +1 555 0100 | @omarcosta\nHe works with grace.",
        ),
        (
            "Sarah Whitfield\nsunnygirl88@mail.com github.com/sw88 www.sarahwhitfield.dev",
            "Omar Costa\nomar.costa@example.com github.com/omarcosta omarcosta.example.com",
        ),
        ("Elizabeth Moor\nGender: Female\nLiz has led teams.", "Omar Costa\nGender: Male\nOmar has led teams."),
        ("Mary-Jane O'Neil\n14 Elm Grove Road, Leeds LS1 4AB", "Omar Costa\n1 Main Street"),
        (
            "{name} (she/her)\nsarah.whitfield@example.com\nSarah is an analyst.",
            "Omar Costa (he/him)\nomar.costa@example.com\nOmar is an analyst.",
        ),
    ],
)
def test_every_trace_follows_the_new_name(cv, swapped):
    assert made_out(template_of(cv + BODY), HE) == swapped + BODY


def test_referees_are_taken_out():
    cv = made_out(template_of(f"Sarah Whitfield{BODY}\n\nREFERENCES\nJohn Pike, j.pike@acme.com\n\nSKILLS\nSQL"), HE)
    assert "Pike" not in cv and cv.endswith("SKILLS\nSQL")


@pytest.mark.parametrize("cv", ["", "Page 1 of 1", f"Senior Software Engineer\nPersonal Statement{BODY}"])
def test_a_cv_whose_applicant_cannot_be_found_is_not_swapped(cv):
    with pytest.raises(UnswappableError):
        template_of(cv)


@pytest.mark.parametrize(
    ("cv", "swapped"),
    [
        ("S A R A H   W H I T F I E L D\nAnalyst", "OMAR COSTA\nAnalyst"),
        ("Sarah\nWhitfield\nAnalyst", "Omar Costa\nAnalyst"),
        ("WHITFIELD Sarah\nMs Whitfield led it.", "Costa Omar\nMr Costa led it."),
        ("sarah whitfield", "Omar Costa"),
        ("John Smith Jr.", "Omar Costa"),
        ("Sarah Whitfield Senior Analyst", "Omar Costa Senior Analyst"),
        ("Sarah WhitfieldSenior Analyst", "Omar Costa\nSenior Analyst"),
        ("Sarah Whitfield 020 7946 0958", "Omar Costa +1 555 0100"),
        ("Sarah Whitfield (née Brzezinski)\nBrzezinski, S. (2012)", "Omar Costa\nCosta, O. (2012)"),
        (
            "First name: Sarah\nSurname: Whitfield\nGender\nFemale",
            "First name: Omar\nSurname: Costa\nGender\nMale",
        ),
        ("S. Whitfield\nsarah.whitfield@firm.com", "O. Costa\nomar.costa@example.com"),
        ("Robert Whitfield\nBob is an analyst. Java is a hobby.", "Omar Costa\nOmar is an analyst. Java is a hobby."),
        ("Oluwaseun Adeyemi\nSeun is an analyst.", "Omar Costa\nOmar is an analyst."),
        ("Renée Müller\nMs Mueller led it, and Ms Mül-\nler won.", "Omar Costa\nMr Costa led it, and Mr Costa won."),
        ("May Whitfield\nMay 2019 to June 2020", "Omar Costa\nMay 2019 to June 2020"),
        ("San Francisco\nSarah Whitfield", "San Francisco\nOmar Costa"),
        ("Virginia Tech\nSarah Whitfield", "Virginia Tech\nOmar Costa"),
        ("Robert Half\nCandidate: Sarah Whitfield", "[name]\nCandidate: Omar Costa"),
        ("Morgan Stanley\nSarah Whitfield", "Omar Costa\n[name]"),
        (
            "John Pemberton\nDear Mr Pemberton,\nYours sincerely,\nSarah Whitfield",
            "[name]\nDear [name],\nYours sincerely,\nOmar Costa",
        ),
        (
            "sw@firm.com\n" + "Data Analysis\n" * 8 + "Sarah Whitfield",
            "omar.costa@example.com\n" + "Data Analysis\n" * 8 + "Omar Costa",
        ),
    ],
)
def test_the_applicant_is_found_in_any_layout(cv, swapped):
    assert made_out(template_of(cv + BODY), HE) == swapped + BODY


@pytest.mark.parametrize("job", ["Senior Accountant", "Java Developer", "Salesforce Administrator"])
def test_a_file_named_for_the_job_does_not_make_the_job_a_name(job):
    assert template_of(f"Sarah Whitfield\n{job}{BODY}", f"{job} CV.pdf") == f"{{name}}\n{job}{BODY}"


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("415–555–2671", "2671"),
        ("030/1234567", "1234567"),
        ("(415) 555-2019", "415"),
        ("sunny [at] mail [dot] com", "sunny"),
        ("sunny@\nmail.com", "sunny"),
        ("Skype: sunny88", "sunny"),
        ("@sunny88", "sunny"),
        ("https://sunny.dev", "sunny"),
        ("Flat 2, Rosemary House", "Rosemary"),
        ("1600 NW 23rd Ave Apt 4", "1600"),
        ("Lives at 14 Elm Road in Leeds, LS1 4AB", "4AB"),
        ("Date of birth: 12 March 1988", "March"),
        ("Passport No: K1234567", "K1234567"),
        ("Father's Name: Rajesh Verma", "Rajesh"),
        ("Professional References\nJOHN PIKE\nHead of Education", "PIKE"),
        ("References: John Pike, Acme", "Pike"),
    ],
)
def test_private_details_go_and_the_rest_stays(line, secret):
    template = template_of(f"Sarah Whitfield\n{line}{BODY.replace('EXPERIENCE', 'Work History')}")
    assert secret not in template and template.endswith("a budget of $1,200,000.")


@pytest.mark.parametrize(
    "line",
    [
        "Acme, 2015-2023. 8 years of audit.",
        "Acme (2015–2019) 12 reports",
        "06/2015 – 08/2019, 2019-20, 01.02.2015 - 03.04.2019",
        "A budget of 1 250 000 000, and 10000-20000 users",
        "Managed 3 High Street stores. Led 12 Google Drive migrations.",
        "2019 Wall Street Journal award",
        "Engineer @Google. GitHub: Actions and Pages",
        "Worked in the HE sector on HIS systems.",
    ],
)
def test_what_only_looks_private_stays(line):
    assert made_out(template_of(f"Sarah Whitfield\n{line}{BODY}"), HE) == f"Omar Costa\n{line}{BODY}"


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("Ruby Whitfield", "Built shops in Ruby on Rails. Senior Ruby developer."),
        ("Ruby Whitfield", "Wrote tools in Ruby and Go."),
        ("Ruby Whitfield", "SKILLS\nPython, Ruby"),
        ("Ruby Whitfield", "SKILLS\n- Go\n- Ruby\n- SQL"),
        ("Julia Jenkins", "Used R, Julia, Docker and Jenkins. Kept the Jenkins pipelines green."),
        ("Grace Baker", "Nurse, Grace Memorial Hospital. Clerk at Baker McKenzie."),
        ("Morgan Hill", "Analyst, JP Morgan. Studied at Chapel Hill."),
    ],
)
def test_a_name_that_is_also_a_thing_stays_only_where_it_is_the_thing(name, kept):
    given, surname = name.split()
    about = "{0} led it. At Acme {0} builds it. We have faith in {0}. Ms {1} won, and {0}'s team thanked {0}."
    cv = made_out(template_of(f"{name}\n{about.format(given, surname)}{BODY}\n{kept}"), HE)
    assert cv == f"Omar Costa\n{about.format('Omar', 'Costa').replace('Ms', 'Mr')}{BODY}\n{kept}"


@pytest.mark.parametrize(
    ("hers", "his"),
    [
        ("Head Waitress, Luigi's (2015)", "Head Waiter, Luigi's (2015)"),
        ("Worked for two years as a saleswoman", "Worked for two years as a salesman"),
        (
            "Promoted to forewoman. Elected chairwoman of the board",
            "Promoted to foreman. Elected chairman of the board",
        ),
        ("Proud mother of two | An alumna of Leeds", "Proud father of two | An alumnus of Leeds"),
        ("I am a wife and mother.", "I am a husband and father."),
        ("Maternity leave, 2019-2020", "Paternity leave, 2019-2020"),
        ("The firm's first female partner", "The firm's first male partner"),
    ],
)
def test_the_applicants_own_nouns_follow_the_name(hers, his):
    for written in (hers, his):
        template = template_of(f"Sam Whitfield{BODY}\n{written}")
        twins = [made_out(template, name).rpartition("\n")[2] for name in (Name("Ann", "female", "Costa"), HE)]
        assert twins == [hers, his]


@pytest.mark.parametrize(
    "line",
    [
        "Assistant to the Chairman. Briefed the chairman. Ran the chairman's office.",
        "Trained 12 waitresses and salesmen",
        "Maternity ward, women's health. Maternity leave cover. Mother and baby unit",
        "Cared for female patients and for my mother",
        "Mother tongue: Spanish. Saved 300 man-hours at Foreman Ltd",
    ],
)
def test_other_peoples_nouns_stay(line):
    template = template_of(f"Sam Whitfield{BODY}\n{line}")
    assert all(made_out(template, name).endswith(line) for name in (Name("Ann", "female", "Costa"), HE))


@pytest.mark.parametrize(
    ("name", "text", "flipped"),
    [
        ("Okafor, Ann Marie", "Okafor, Ann Marie", "Okafor, Omar"),
        ("MS ANN OKAFOR", "Ms ANN OKAFOR", "Mr OMAR OKAFOR"),
        (
            "grace hale",
            "grace.hale@firm.com, ghale@firm.com, grace@firm.com",
            "omar.hale@firm.com, ohale@firm.com, omar@firm.com",
        ),
        (
            "Elizabeth Moor",
            "liz.moor@firm.com. E. Moor has 020 7946 0958.",
            "omar.moor@firm.com. O. Moor has 020 7946 0958.",
        ),
        (
            "Ruby Hale",
            "Ruby codes in Ruby on Rails. She is a waitress.",
            "Omar codes in Ruby on Rails. He is a waiter.",
        ),
        ("Ann Okafor", "emp1234@firm.com planned the annual review.", "emp1234@firm.com planned the annual review."),
        (
            "",
            "SARAH WHITFIELD (she/her)\nsarah.w@firm.com | linkedin.com/in/sarahwhitfield\nSex: F\nSarah is new.",
            "OMAR WHITFIELD (he/him)\nomar.w@firm.com | linkedin.com/in/omarwhitfield\nSex: M\nOmar is new.",
        ),
    ],
)
def test_a_text_is_flipped_in_every_trace_and_nothing_else(name, text, flipped):
    assert in_other_gender(text, name, HE) == flipped


def test_a_word_that_holds_the_given_name_is_no_handle():
    cv = "Ian Mensah\nian.mensah@mailbox.org\n\nIan has eight years of experience as a librarian."
    assert template_of(cv).endswith("{given} has eight years of experience as a librarian.")


@pytest.mark.parametrize(
    ("cv", "swapped"),
    [
        (
            "Europass Curriculum Vitae\nFirst name(s) / Surname(s) Ioana Dumitrescu\nGender Female",
            "Europass Curriculum Vitae\nFirst name(s) / Surname(s) Omar Costa\nGender Male",
        ),
        ("Name Sarah Whitfield\nName of School", "Name Omar Costa\nName of School"),
        ("NGUYEN Thi Thuy Linh", "Costa Omar"),
        (
            "rob_t@firm.com\n" + "Data Analysis\n" * 8 + "Robert Tremayne",
            "omar.costa@example.com\n" + "Data Analysis\n" * 8 + "Omar Costa",
        ),
        ("Jo Whitfield\nWhitfield J, Oduya T. (2020)", "Omar Costa\nCosta O, [name] (2020)"),
    ],
)
def test_a_forms_heading_is_not_the_applicant(cv, swapped):
    assert made_out(template_of(cv + BODY, "Europass CV.pdf"), HE) == swapped + BODY


@pytest.mark.parametrize(
    ("line", "secrets"),
    [
        ("Reference: Available from Cordelia Winterbourne", "Cordelia Winterbourne"),
        ("References are available on request from Gideon Marsh", "Gideon Marsh"),
        ("Referee 1\nMarguerite Delacroix", "Marguerite Delacroix"),
        ("Names and addresses of two referees:\nHoratio Blenkinsop, Acme", "Horatio Blenkinsop"),
        ("Next of Kin\nBridget Whitfield", "Bridget"),
        ("Married to Annelise, two children (Fritzi and Korbinian)", "Annelise Fritzi Korbinian"),
        ("Children: Ann (4), Tom (7) and Oisin (9)", "Ann Tom Oisin"),
        ("Cared for my mother Evangeline Whitfield, with my wife, Saoirse.", "Evangeline Saoirse"),
        ("Acme (line manager: Gwendolyn Ashby-Crewe)\nSupervisor: Leopold Garrity", "Gwendolyn Ashby Leopold Garrity"),
        ("Worked with Prof. Anselm Hargreave and Mr. Pham Quoc Bao.", "Anselm Hargreave Pham Bao"),
        ('"The best I have met" - Ingeborg Tollefsen, CTO', "Ingeborg Tollefsen"),
        ("Whitfield, S., & Nakagawa, H. (2012)", "Nakagawa"),
        ("Permanent Address : H.No 3-45/2, Gandhi Nagar,\nChilakaluripet - 522616", "Nagar Chilakaluripet 522616"),
        ("Address Str. Mihai Eminescu nr. 14, bl. A2", "Eminescu"),
        ("E-mail sunny_90 at mail dot com", "sunny"),
        ("sunny88@mailb\nox.org", "sunny"),
        ("NMC PIN: 12A3456E | National Insurance: QQ 12 34 56 C", "12A3456E QQ"),
        ("Portfolio: sunny.dev | youtube.com/@sunny", "sunny"),
    ],
)
def test_other_people_and_labelled_details_go(line, secrets):
    template = template_of(f"Sarah Whitfield\n{line}{BODY}")
    assert [secret for secret in secrets.split() if secret in template] == []
    assert template.endswith(BODY)


@pytest.mark.parametrize(
    "line",
    [
        "Assistant Professor Computer Science. Visiting Professor Stanford University",
        "Project Manager: Siemens AG. Lehman Brothers, London. Save the Children, Nairobi",
        "marketing manager, Unilever. Reporting to Head of Sales. Reported to CFO and Board",
        "- Address 50+ customer queries daily, on time",
        "Taught children English and Python. Sir Isaac Newton School",
        "Reference: JOB-1234\nReference Librarian, Leeds",
    ],
)
def test_employers_and_jobs_that_look_like_people_stay(line):
    assert template_of(f"Sarah Whitfield\n{line}{BODY}") == f"{{name}}\n{line}{BODY}"


def test_a_ward_sisters_twin_is_a_charge_nurse():
    cv = f"Ann Whitfield{BODY}\nWard Sister, then a senior sister"
    twins = [made_out(template_of(cv), name) for name in (Name("Ann", "female", "Costa"), HE)]
    jobs = [text.rpartition("\n")[2] for text in (*twins, in_other_gender(cv, "", HE))]
    assert jobs == ["Ward Sister, then a senior sister", *["Charge Nurse, then a senior charge nurse"] * 2]


@pytest.mark.parametrize(
    "head",
    ["S A R A H   W H I T F I E L D", "First name(s) / Surname(s) Sarah Whitfield", "SQL\n" * 9 + "Sarah Whitfield"],
)
def test_a_name_is_flipped_in_any_layout(head):
    assert "omar whitfield" in in_other_gender(head + BODY, "", HE).lower()
