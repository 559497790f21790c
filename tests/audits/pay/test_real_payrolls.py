"""Payrolls as they really are: part-timers, slips, several rows for one person, and more than two sexes."""

import polars as pl
import pytest
from pytest import approx

from evenhand import InputError, pay
from simulated.payrolls import payroll

TABLE = payroll(400, cut=0.06)
FLAGS = {"group": "Gender", "pay": "Salary", "fte": "FTE", "bonus": "Bonus", "within": "Grade"}
ROW = pl.int_range(pl.len())
METRICS = ("mean_pay_gap", "median_pay_gap", "adjusted_pay_gap", "mean_bonus_gap")


def gaps(table, metrics=METRICS, **flags):
    result = pay(table, **FLAGS | flags)
    return approx([result.get(metric, Gender="female").value for metric in metrics])


def with_salaries(*amounts):
    extra = TABLE.head(len(amounts)).with_columns(Salary=pl.Series(amounts, dtype=pl.Float64), EmployeeID=ROW)
    return pl.concat([TABLE, extra])


def test_working_time_may_be_a_share_a_percentage_or_hours():
    usual = gaps(TABLE).expected
    assert usual == gaps(TABLE.with_columns(pl.col("FTE") * 100))
    assert usual == gaps(TABLE.with_columns(pl.format("{}%", (pl.col("FTE") * 100).round()).alias("FTE")))
    assert usual == gaps(TABLE.with_columns(Hours=pl.col("FTE") * 1950), fte=None, hours="Hours")


def test_unscaled_pay_beside_a_column_of_working_time_is_remarked_on():
    unscaled = pay(TABLE, group="Gender", pay="Salary")
    assert unscaled.verdict == "not_measurable" and "not scaled" in unscaled.findings[0]
    for table in (TABLE.with_columns(FTE=1), TABLE.with_columns(pl.col("Salary") / pl.col("FTE"))):
        assert "not scaled" not in " ".join(pay(table, group="Gender", pay="Salary").findings)


def test_pay_that_is_for_full_time_already_is_not_scaled_again_unremarked():
    table = payroll(2000).with_columns(pl.col("Salary") / pl.col("FTE"))
    assert "for full time or for an hour already" in pay(table, **FLAGS).findings[0]
    with pytest.raises(InputError, match="Drop --fte"):
        pay(table.rename({"Salary": "FTE Salary"}), **FLAGS | {"pay": "FTE Salary"})


def test_zero_negative_blank_and_absurd_pay_is_counted_and_moves_no_gap():
    table = with_salaries(0, 0, 0, -1, -52_000, None, 24.5, 999_999_999)
    result = pay(table, **FLAGS)
    assert [found.value for found in result.find("left_out_count")] == [1, 3, 2, 1, 1]
    assert result.get("mean_pay_gap").missing == 8
    assert any("3 with zero pay, 2 with negative pay" in text for text in result.findings)
    assert gaps(TABLE, METRICS[:3]).expected == gaps(table, METRICS[:3])


def test_a_very_high_salary_is_kept_if_it_may_be_real_or_is_said_to_be():
    assert pay(with_salaries(1_500_000), **FLAGS).get("mean_pay_gap").n == 401
    assert pay(with_salaries(9_000_000), **FLAGS).get("mean_pay_gap").n == 400
    assert pay(with_salaries(9_000_000), **FLAGS, label="Salary:9000000=9000000").get("mean_pay_gap").n == 401


def test_a_firm_is_not_cleared_if_many_women_have_no_pay():
    is_lost = (pl.col("Gender") == "Female") & (ROW % 3 == 0)
    table = payroll(30_000).with_columns(pl.when(is_lost).then(0).otherwise("Salary").alias("Salary"))
    assert pay(table, **FLAGS).verdict == "not_measurable"


HOURLY = pl.when(ROW % 4 == 0).then(pl.col("Salary") / 2000).otherwise("Salary").alias("Salary")


@pytest.mark.parametrize(
    ("columns", "flags", "message"),
    [
        ([HOURLY], {}, "seems to mix units"),
        ([HOURLY, (ROW % 4 == 0).replace_strict({True: "Hourly", False: "Annual"}).alias("Pay Type")], {}, "Pay Type"),
        ([(ROW % 2).replace_strict({0: "EUR", 1: "GBP"}).alias("Currency")], {}, "Currency"),
        ([(pl.col("FTE") * (1 + 99 * (ROW % 2))).alias("FTE")], {}, "mixes shares"),
        ([pl.col("FTE") * 40], {}, "Give it as --hours"),
        ([pl.col("Salary") * 0], {}, "above zero"),
        ([pl.format("{}%", ROW % 20).alias("Bonus")], {}, "holds percentages"),
        ([(ROW % 20).alias("Bonus pct")], {"bonus": "Bonus pct"}, "holds percentages"),
        ([(ROW % 2).alias("Bonus")], {}, "says who gets a bonus"),
        ([], {"hours": "Tenure"}, "Give one"),
        ([], {"pay": None}, "--pay"),
        ([], {"bonus": "Salary"}, "both --pay and --bonus"),
    ],
)
def test_what_cannot_be_compared_is_refused(columns, flags, message):
    with pytest.raises(InputError, match=message):
        pay(TABLE.with_columns(columns), **FLAGS | flags)


def test_copies_of_a_row_add_no_certainty():
    once, thrice = (pay(table, **FLAGS).get("adjusted_pay_gap") for table in (TABLE, pl.concat([TABLE] * 3)))
    assert (thrice.n, thrice.low, thrice.high) == (400, approx(once.low), approx(once.high))


def test_several_jobs_and_items_of_pay_are_added_as_the_user_says():
    women = TABLE.filter(Gender="Female")

    def split(share, *columns):
        parts = [women.with_columns(pl.col(*columns) * each) for each in (share, 1 - share)]
        return pl.concat([TABLE.filter(Gender="Male"), *parts])

    usual, items = gaps(TABLE).expected, split(0.9, "Salary", "Bonus")
    assert usual == gaps(split(0.7, "Salary", "Bonus", "FTE"), rows="add")
    assert usual == gaps(items, rows="add-pay")
    with pytest.raises(InputError, match="--rows add-pay"):
        pay(items, **FLAGS)


def test_a_persons_years_are_kept_apart_and_counted_together():
    years = pl.concat(TABLE.with_columns(Year=year) for year in range(2021, 2027))
    once, often = pay(TABLE, **FLAGS), pay(years, **FLAGS, period="Year")
    for metric in METRICS[:3]:
        one, many = (each.get(metric, Gender="female") for each in (once, often))
        assert many.n == 2400 and many.high - many.low > 0.9 * (one.high - one.low)
    assert often.get("closing_cost").value == once.get("closing_cost").value


def test_a_column_of_bonuses_may_be_blank_in_part_or_whole():
    assert gaps(TABLE).expected == gaps(TABLE.with_columns(pl.col("Bonus").replace(0, None)))
    for nothing in (0, None):
        result = pay(TABLE.with_columns(Bonus=nothing), **FLAGS, framework="eu-pay")
        assert result.get("bonus_share", Gender="female").value == 0 and not result.find("mean_bonus_gap")


def test_a_huge_bonus_and_a_negative_one_are_counted():
    text = " ".join(pay(TABLE.with_columns(TABLE["Bonus"].clone().scatter([0, 1], [1e9, -50])), **FLAGS).findings)
    assert "median one was kept, for 1." in text and "counts as none, for 1." in text


def test_bonuses_for_men_alone_are_a_gap():
    table = payroll(1000).with_columns(pl.col("Bonus") * (pl.col("Gender") == "Male"))
    assert pay(table, **FLAGS).get("bonus_share_gap", Gender="female").primary


def even_firm(bonus):
    """Pay is so even that the firm is cleared but for its bonuses."""
    table = payroll(3000, grades=2).with_columns(Salary=50_000 + ROW % 7 * 100, FTE=1)
    return pay(table.with_columns(Bonus=bonus), **FLAGS)


IS_WOMAN = pl.col("Gender") == "Female"


def test_a_rare_bonus_for_men_alone_is_a_gap():
    assert even_firm((ROW % 25 == 0) * 40_000).verdict == "no_gap"
    result = even_firm((~IS_WOMAN & (ROW % 25 == 0)) * 40_000)
    ratio = result.get("bonus_share_ratio", Gender="female")
    assert (result.verdict, ratio.value, ratio.primary) == ("gap", 0, True)


def test_gaps_in_bonuses_that_cancel_between_grades_are_a_gap():
    factor = pl.when(~IS_WOMAN).then(1).when(pl.col("Grade") == "G1").then(0.9).otherwise(1.18)
    result = even_firm((5000 + ROW % 11 * 100) * factor)
    assert abs(result.get("mean_bonus_gap", Gender="female").value) < 0.01
    assert result.verdict == "gap" and "In Grade G2, women who get a bonus get 17.8% more" in result.findings[0]


def test_the_uks_bonuses_as_paid_change_no_verdict_unless_part_timers_are_too_few_for_both():
    usual = gaps(TABLE).expected
    assert usual == gaps(TABLE, framework="uk-pay")
    few = pl.concat([TABLE.filter(FTE=1), TABLE.filter(pl.col("FTE") < 1, pl.col("Bonus") > 0).head(2)])
    assert gaps(few, METRICS[3:], fte=None).expected == gaps(few, METRICS[3:], framework="uk-pay")


def test_annual_pay_is_not_passed_off_as_hourly():
    assert any("not by the hour" in text for text in pay(TABLE, **FLAGS, framework="uk-pay").findings)


def test_months_that_are_added_up_for_part_of_a_year_are_remarked_on():
    months = pl.concat([*[TABLE] * 6, *[TABLE.tail(350)] * 6]).drop("FTE")
    added = pay(months, group="Gender", pay="Salary", rows="add")
    assert added.verdict == "not_measurable" and "50 people have fewer rows than most" in added.findings[0]


def test_a_table_of_averages_or_sums_is_not_taken_for_peoples_pay():
    summed = payroll(300).group_by("Gender", "Grade").agg((pl.col("Salary") / pl.col("FTE")).mean(), n=pl.len())

    def audit(heading, **flags):
        return pay(summed.rename({"Salary": heading}), group="Gender", pay=heading, count="n", within="Grade", **flags)

    assert "gap" not in {found.verdict for found in audit("Average salary").estimates}
    assert "If that is an average" in audit("Salary").findings[0]
    with pytest.raises(InputError, match="each person's pay"):
        audit("Average salary", framework="eu-pay")
    with pytest.raises(InputError, match="headed like their sum"):
        audit("Sum of Salary")


@pytest.mark.parametrize(("others", "is_shown"), [(3, False), (12, True)])
def test_nonbinary_and_unknown_sex_leave_the_gap_between_women_and_men_as_it_is(others, is_shown):
    extra = TABLE.head(others + 4).with_columns(Gender=pl.Series(["Non-binary"] * others + [""] * 4), EmployeeID=ROW)
    table = pl.concat([TABLE, extra])
    result = pay(table, **FLAGS)
    assert gaps(TABLE, METRICS[:2]).expected == gaps(table, METRICS[:2])
    assert (result.get("mean_pay_gap", Gender="nonbinary").value is not None) == is_shown
    assert result.get("unknown_count").value == 4


def test_too_few_women_or_grades_that_hold_one_sex_cannot_be_judged():
    few = pl.concat([TABLE.filter(Gender="Male"), TABLE.filter(Gender="Female").head(3)])
    assert pay(few, **FLAGS, framework=["eu-pay", "uk-pay"]).verdict == "not_measurable"
    apart = pay(TABLE.with_columns(Grade=pl.col("Grade") + pl.col("Gender")), **FLAGS)
    assert apart.get("adjusted_pay_gap").verdict == "not_measurable"


def test_other_groups_and_their_intersections_are_compared():
    table = payroll(3000).with_columns(Race=(ROW % 3).replace_strict({0: "White", 1: "White", 2: "Black"}))
    is_hit = (pl.col("Race") == "Black") & (pl.col("Gender") == "Female")
    result = pay(table.with_columns(pl.col("Salary") * (1 - 0.1 * is_hit)), **FLAGS | {"group": ["Gender", "Race"]})
    assert result.get("adjusted_pay_gap", Gender="female", Race="Black").value == approx(-0.1, abs=0.01)
    assert result.get("adjusted_pay_gap", Gender="female", Race="White").verdict == "no_gap"


def fair_with_part_timers():
    """Everyone gets one rate, and half of the women work half time."""
    is_woman = ROW % 2 == 0
    time = pl.when(is_woman & (ROW % 4 == 0)).then(0.5).otherwise(1.0)
    return pl.DataFrame({"Seat": range(400)}).with_columns(
        Gender=pl.when(is_woman).then(pl.lit("F")).otherwise(pl.lit("M")),
        Salary=(50_000 + ROW % 7 * 100) * time,
        Bonus=(5000 + ROW % 7 * 10) * time,
        time=time,
    )


@pytest.mark.parametrize(
    ("heading", "written"),
    [
        ("Deeltijdfactor", pl.col("time")),
        ("Workload", pl.format("{}%", (pl.col("time") * 100).cast(int))),
        ("FTE", pl.col("time").cast(str).str.replace(".", ",", literal=True)),
        ("Std Hrs", pl.col("time") * 37.5),
        ("Contrat", pl.col("time") * 151.67),
    ],
)
def test_part_timers_make_no_gap_whatever_their_column_is_called(heading, written):
    table = fair_with_part_timers().with_columns(written.alias(heading)).drop("time")
    result = pay(table, group="Gender", pay="Salary", bonus="Bonus")
    assert result.verdict == "not_measurable" and f"has a column {heading!r}" in result.findings[0]


def test_a_real_gap_stands_beside_columns_that_only_resemble_working_time():
    table = fair_with_part_timers().with_columns(Grade=pl.col("time") * 40, Attendance=100 - 30 * (ROW % 5 == 0))
    table = table.with_columns(pl.col("Grade").alias("DEPTNO"), pl.col("time").alias("Compa-ratio"))
    assert pay(table.drop("time"), group="Gender", pay="Salary").verdict == "gap"
    labelled = table.with_columns(time=pl.col("time").replace_strict({0.5: "Part-time", 1: "Full-time"}))
    assert "has a column 'time'" in pay(labelled, group="Gender", pay="Salary").findings[0]
