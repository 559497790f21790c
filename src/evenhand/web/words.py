"""The options in an analyst's words. One that is not listed takes its name, and its help from its settings class."""

import re

COLUMNS = {
    "group": ("Who is compared", "The column of sex or gender. Add another, such as race, to see them together."),
    "decision": ("The decision", "The column that says who was hired, promoted or dismissed."),
    "score": ("A score", "Instead of the decision, or as well: a rating or a tool's score."),
    "pay": ("Pay", "Salary or hourly pay, in one currency."),
    "fte": ("Share of full time", "Scales part-timers' pay up. Choose None if pay is already a full-time rate."),
    "hours": ("Hours worked", "Instead of the share of full time, to compare pay for an hour."),
    "bonus": ("Bonus", "Bonuses and other variable pay."),
    "leave": ("On reduced pay for leave", ""),
    "text": ("The review text", ""),
    "within": ("Compare only within", "Such as a department or a job, so that like is compared with like."),
    "control": ("Allow for", "What may fairly make a difference, such as grade or years of service."),
    "count": ("People in each row", "Only if a row stands for several people."),
    "period": ("Year or date", ""),
    "person": ("Who each row is about", ""),
    "writer": ("Who wrote the review", ""),
    "stage": ("Earlier stages", ""),
    "truth": ("What really happened", ""),
    "split": ("Training or held-out rows", ""),
    "name": ("Names of the people reviewed", ""),
    "criterion": ("What should decide", ""),
    "ignore": ("Columns to leave out", ""),
    "keep": ("Columns to keep", ""),
    "drop": ("Stand-ins for sex to drop", ""),
}
"""The options that name columns, each with its label and perhaps a plainer help."""
# A help of one space stands for none, where the label says it all.
OTHERS = {
    "adverse": ("For a person, a yes is", " "),
    "lower_is_better": ("For a person, the best score is", " "),
    "framework": ("Which rules", " "),
    "about": ("For New York's summary", "Optional. These are printed on the page that you publish."),
    "positive": ("Labels that mean yes", ""),
    "truth_positive": ("Labels that mean it happened", ""),
    "label": ("What labels mean", "As COLUMN:LABEL=MEANING, such as Sex:1=male."),
    "where": ("Only these rows", "A condition, such as Year=2026, Dept!=Legal or Age>=40."),
    "reference": ("Compare the others with", ""),
    "min_cell": ("Smallest group shown", ""),
    "margin": ("Smallest gap that matters", ""),
    "threshold": ("Pass marks", ""),
    "rows": ("One person's several rows", "How they become one. By default they are averaged."),
    "per": ("Count each", ""),
    "copies": ("Identical rows", " "),
    "decimal": ("Decimal mark", ""),
    "exclude_small": ("Reason to leave out small groups", ""),
}
ENDS = {
    "adverse": ("decision", "Good, such as a promotion", "A harm, such as dismissal"),
    "lower_is_better": ("score", "The highest", "The lowest, as with ranks or risks"),
}
"""The options that say which end of a column is the good one: the column's option, and what false and true mean."""
FACTS = {
    "employer": "Employer",
    "tool": "Tool",
    "auditor": "Auditor",
    "data_source": "Source of the data",
    "audit_date": "Date of the audit",
    "distribution_date": "Tool first used on",
    "data_start": "Data from",
    "data_end": "Data until",
}
"""The keys of `about`."""
VALUES = {
    "ll144": "New York Local Law 144",
    "four-fifths": "US four-fifths rule",
    "eu-ai-act": "EU AI Act",
    "eu-pay": "EU pay transparency directive",
    "uk-pay": "UK gender pay gap report",
    "average": "They are copies or snapshots: average them",
    "add": "They are several jobs or months: add them up",
    "add-pay": "They are items of pay for the same hours: add the pay",
    "drop": "They are copies: count each once",
    "keep": "They are different people: count them all",
    ".": "A point, as in 1,234.50",
    ",": "A comma, as in 1.234,50",
}
_FLAG = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)")


def label_of(option: str) -> str:
    return (COLUMNS | OTHERS).get(option, (option.replace("_", " ").capitalize(), ""))[0]


def help_of(option: str, description: str) -> str:
    own = (COLUMNS | OTHERS).get(option, ("", ""))[1]
    return (own or without_flags(re.sub(r" Repeat\b[^.]*\.", "", " ".join(description.split())))).strip()


def without_flags(text: str) -> str:
    """With the label of each flag's field in its place."""
    return _FLAG.sub(lambda flag: f"“{label_of(flag[1].replace('-', '_'))}”", text)


def before_flags(text: str) -> str:
    """The sentences before the first that names a flag: a refusal's cause, without its remedy."""
    flag = _FLAG.search(text)
    cause = text[: flag.start()].rpartition(". ")[0] if flag else text.removesuffix(".")
    return f"{cause}." if cause else ""
