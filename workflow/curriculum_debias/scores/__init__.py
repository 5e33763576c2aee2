"""Per-example scores from the auxiliary model."""
