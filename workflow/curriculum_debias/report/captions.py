"""Sentences that several captions share."""

DEVIATION = "Mean ± standard deviation over seeds."
PERCENT = "In percent, at the last step: mean ± standard deviation over seeds."
INTERVAL = "In brackets is a 95% interval that counts both seeds and examples"
BANDS = "Bands and bars span one standard deviation over seeds."
