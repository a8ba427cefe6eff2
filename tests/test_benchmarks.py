from benchmarks.__main__ import markdown, with_table
from benchmarks.report import Row

TABLE = "| Work | shapewidgets | Met |\n|---|---|---|\n| a\\1 | 2 s | **no** |\n"


def test_a_table_has_only_the_columns_that_are_filled():
    assert markdown([Row("a\\1", "2 s", met=False)]) == TABLE


def test_writing_a_table_leaves_the_prose_and_the_other_topics_alone():
    page = "## Files again\n\n| kept |\n\n## Files\n\nAbove.\n\n{}\nBelow.\n\n## Z\n\n| z |\n"
    old = page.format("| old |\n|---|\n")
    assert with_table(old, "Files", TABLE) == page.format(TABLE)
    assert with_table(old, "New", TABLE) == f"{old}\n## New\n\n{TABLE}"
