"""What each column says by itself: its evidence, its p-value and q-value, and its effect."""
