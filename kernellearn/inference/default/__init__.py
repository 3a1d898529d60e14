"""The statistic of the default test, and the subtests that it fuses."""
