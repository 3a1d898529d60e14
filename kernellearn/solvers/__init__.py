"""Arrays in, certified optimum out."""
