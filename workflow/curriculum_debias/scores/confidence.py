"""The auxiliary model's hyperparameters (Jeon et al. 2023), scaled to the training set."""

PAPER_EXAMPLE_COUNT = 392_702
PAPER_LEARNING_RATE = 3e-5
PAPER_CHECKPOINT_INTERVAL = 2000
WARMUP = 2000 / 61_360  # the paper's warm-up, as a fraction of its five epochs on MNLI
WEIGHT_DECAY = 0.1
MAX_GRAD_NORM = 1.0
MAX_LEARNING_RATE = 3e-4
MIN_CHECKPOINTS = 10


def choose_learning_rate(example_count: int) -> float:
    """The paper's learning rate for MNLI and larger sets, and a higher one for smaller sets, which have fewer steps."""
    return min(MAX_LEARNING_RATE, PAPER_LEARNING_RATE * max(1, PAPER_EXAMPLE_COUNT / example_count) ** 0.5)


def list_checkpoint_steps(step_count: int) -> range:
    """The steps after which the training set is scored, counted back from the last."""
    return range(step_count, 0, -min(PAPER_CHECKPOINT_INTERVAL, -(-step_count // MIN_CHECKPOINTS)))
