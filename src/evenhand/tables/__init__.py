"""Reads users' files and labels.

`reading.read_table` opens any source as a `Table`. Its columns then go through `groups.read_groups`,
`outcomes.read_outcomes`, `numbers.read_numbers` or `labels.read_categories`. `writing.write_table` saves a new table
in the old one's format.
"""
