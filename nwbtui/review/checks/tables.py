"""Checks of tables. Their cells are data, so none has a fix here."""

from nwbtui.review.checks.check import RESTRUCTURE, Check

_CLOCK = "Times are seconds from the session's start."

CHECKS = {
    "check_dynamic_table_region_data_validity": Check(
        "Rows are named that do not exist", "The links lead nowhere."
    ),
    "check_empty_table": Check("A table is empty", "Its rows may have been left out."),
    "check_time_intervals_start_time_not_constant": Check("All intervals start together", _CLOCK),
    "check_time_interval_time_columns": Check("Intervals are out of order", _CLOCK),
    "check_time_intervals_stop_after_start": Check("An interval stops before it starts", _CLOCK),
    "check_table_time_columns_are_not_negative": Check("A table has negative times", _CLOCK),
    "check_time_intervals_duration": Check("Intervals span too long", _CLOCK),
    "check_column_binary_capability": Check(
        "A column has only two values", "True and false would take less space.", advice=RESTRUCTURE
    ),
    "check_single_row": Check(
        "A table has one row", "Another type might suit it better.", advice=RESTRUCTURE
    ),
    "check_table_values_for_dict": Check(
        "A cell holds a dictionary as text", "Columns of their own could be searched.", advice=RESTRUCTURE
    ),
    "check_col_not_nan": Check("A column has no values", "Its data may have been left out."),
    "check_ids_unique": Check("A table repeats an id", "A row cannot be told by its id."),
}
