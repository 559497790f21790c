"""Sets saved runs side by side, with intervals on their differences."""
