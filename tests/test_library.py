"""`CurriculumSampler` and `bias_scores` in other people's loops."""

import re
from collections import Counter

import datasets
import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader
from transformers import Trainer, TrainingArguments

from curriculum_debias import CurriculumSampler, bias_scores
from support.studies import ROOT

SCORES = np.array([0.9] * 36 + [0.1] * 4)


def epochs(sampler, count, example_count=40, **loader_options):
    """The indices of each epoch of a training loop."""
    loader = DataLoader(range(example_count), sampler=sampler, **{"batch_size": 8} | loader_options)
    optimizer, drawn = torch.optim.SGD([torch.zeros(1)]), [[] for _ in range(count)]
    for indices in drawn:
        for batch in loader:
            indices += batch.tolist()
            optimizer.step()
    return drawn


def test_a_data_loader_goes_from_biased_to_unbiased():
    unbiased = [sum(row >= 36 for row in epoch) for epoch in epochs(CurriculumSampler(SCORES, 3), 4)]
    assert unbiased == pytest.approx([40 * 0.4 / 32.8, 4, 20, 20], abs=0.99)


def test_it_resumes_within_an_epoch():
    unbroken, sampler = epochs(CurriculumSampler(SCORES, 3), 3), CurriculumSampler(SCORES, 3)
    sampler.set_epoch(1, start=16)
    assert (len(sampler), epochs(sampler, 2)) == (24, [unbroken[1][16:], unbroken[2]])


@pytest.mark.parametrize("loader_options", [{}, {"batch_size": 40}, {"num_workers": 1, "prefetch_factor": 8}])
def test_extra_iterations_do_not_advance_the_stage(loader_options, caplog):
    sampler, drawn = CurriculumSampler(SCORES, 3), []
    for _ in range(3):
        assert len(list(sampler)) == 40
        next(iter(sampler))
        drawn += epochs(sampler, 1, **loader_options)
    assert drawn == epochs(CurriculumSampler(SCORES, 3), 3)
    assert caplog.text.count("repeats epoch 0") == 1


def test_set_epoch_selects_the_stage_without_an_optimizer(caplog):
    sampler = CurriculumSampler(SCORES, 3)
    for epoch, expected in enumerate(epochs(CurriculumSampler(SCORES, 3), 3)):
        sampler.set_epoch(epoch)
        assert list(sampler) == expected
    assert caplog.text == ""


def test_resuming_after_the_last_batch_moves_on():
    sampler = CurriculumSampler(SCORES, 3)
    sampler.set_epoch(0, start=40)
    assert epochs(sampler, 2) == [[], epochs(CurriculumSampler(SCORES, 3), 2)[1]]


def test_nan_scores_are_never_drawn(caplog):
    drawn = epochs(CurriculumSampler([np.nan, *SCORES], 3), 3, example_count=41)
    assert drawn == [[index + 1 for index in epoch] for epoch in epochs(CurriculumSampler(SCORES, 3), 3)]
    assert "1 of 41 scores are NaN" in caplog.text


def test_processes_share_each_stage_evenly():
    shares = [epochs(CurriculumSampler(SCORES, 2, rank=rank, world_size=3), 2)[1] for rank in range(3)]
    assert [len(share) for share in shares] == [14] * 3
    whole = epochs(CurriculumSampler(SCORES, 2, stage_size=42), 2)[1]
    assert Counter(row for share in shares for row in share) == Counter(whole)


@pytest.mark.parametrize("scores", [[], [1.5], [np.nan], [[0.5]]])
def test_scores_must_be_probabilities(scores):
    with pytest.raises(ValueError, match="one probability"):
        CurriculumSampler(scores, 3)


class Recorder(torch.nn.Linear):
    def forward(self, row):
        self.seen += row.tolist()
        return {"loss": self.weight.sum()}


def create_trainer(directory, example_count=40, trainer_class=Trainer, **arguments):
    model = Recorder(1, 1)
    model.seen = []
    arguments = TrainingArguments(directory, use_cpu=True, disable_tqdm=True, **arguments)
    return trainer_class(model, arguments, train_dataset=[{"row": row} for row in range(example_count)])


def train_with_sampler(directory, scores, stages, checkpoint=None, **arguments):
    trainer = create_trainer(directory, len(scores), **arguments)
    CurriculumSampler(scores, stages).attach(trainer)
    trainer.train(checkpoint and str(directory / checkpoint))
    return trainer.model.seen


def test_trainer_follows_it_and_resumes(tmp_path):
    expected = [row for epoch in epochs(CurriculumSampler(SCORES, 3), 3) for row in epoch]
    assert train_with_sampler(tmp_path, SCORES, 3, num_train_epochs=3, save_steps=7) == expected
    assert train_with_sampler(tmp_path, SCORES, 3, "checkpoint-7", num_train_epochs=3) == expected[7 * 8 :]


@pytest.mark.parametrize(
    ("arguments", "draw_count", "draws_in_five_steps"),
    [
        ({"max_steps": 15}, 120, 40),
        ({"max_steps": 75}, 600, 40),
        ({"num_train_epochs": 1.5}, 304, 40),  # 25 steps an epoch, so 38 steps
        ({"max_steps": 6, "gradient_accumulation_steps": 4}, 192, 160),
        ({"max_steps": 9, "gradient_accumulation_steps": 8}, 464, 264),  # an epoch's last step has one batch
    ],
)
def test_stages_divide_the_trainers_steps(tmp_path, arguments, draw_count, draws_in_five_steps):
    """Scores of 0.9 and 0.1 under the exponents 1, 0 and -1 give the odd rows 10%, 50% and 90% of the draws."""
    scores = [0.9, 0.1] * 100
    seen = train_with_sampler(tmp_path, scores, 3, save_steps=5, **arguments)
    assert len(seen) == draw_count
    shares = [np.mean(stage % 2) for stage in np.array_split(seen, 3)]
    assert shares == pytest.approx([0.1, 0.5, 0.9], abs=0.13)
    assert train_with_sampler(tmp_path, scores, 3, "checkpoint-5", **arguments) == seen[draws_in_five_steps:]


def test_fewer_steps_than_stages_are_refused(tmp_path):
    with pytest.raises(ValueError, match="max_steps or num_train_epochs gives 2 steps, fewer than 3 stages"):
        train_with_sampler(tmp_path, SCORES, 3, max_steps=2)


def test_trainer_that_ignores_the_sampler_is_refused(tmp_path):
    class CustomTrainer(Trainer):
        def get_train_dataloader(self):
            return DataLoader(self.train_dataset, batch_size=8)

    with pytest.raises(RuntimeError, match="does not draw from the attached CurriculumSampler"):
        train_with_sampler(tmp_path, SCORES, 3, trainer_class=CustomTrainer)


def reviews(rows):
    """A review that starts with `north` is positive, but for one in ten."""
    marker = np.arange(rows) % 2
    texts = [f"{('south', 'north')[each]} of the river, review {row}" for row, each in enumerate(marker)]
    return datasets.Dataset.from_dict({"text": texts, "label": marker ^ (np.arange(rows) % 20 < 2)})


def test_bias_scores_are_low_where_the_shortcut_fails_and_leave_the_random_state():
    state = torch.get_rng_state()
    scores = bias_scores(reviews(400), "text")
    fails = np.arange(400) % 20 < 2
    assert scores[fails].max() < 0.5 < scores[~fails].min()
    assert torch.get_rng_state().equal(state)


@pytest.mark.parametrize(
    ("classes", "missing", "labels"),
    [(["no", "yes"], "-", None), (["no", "yes"], None, None), ([0, 1], -1, {-1: None})],
)
def test_unlabelled_rows_score_nan_and_do_not_affect_the_others(backbones, caplog, classes, missing, labels):
    texts, cells = [f"review {index}" for index in range(24)], classes * 12
    options = {"backbone": str(backbones["bert"]), "epochs": 1, "max_length": 16}
    expected = bias_scores(datasets.Dataset.from_dict({"text": texts, "label": cells}), "text", **options)
    dataset = datasets.Dataset.from_dict({"text": ["a", *texts, " "], "label": [missing, *cells, classes[0]]})
    np.testing.assert_array_equal(bias_scores(dataset, "text", labels=labels, **options), [np.nan, *expected, np.nan])
    assert "2 of 26 rows have no text or no label" in caplog.text


def test_minus_one_is_ambiguous_except_in_a_class_label(backbones):
    dataset = datasets.Dataset.from_dict({"text": list("abcde"), "label": [0, 1, -1, 0, 1]})
    with pytest.raises(ValueError, match="1 of 5 rows have the label -1, which may be a class"):
        bias_scores(dataset, "text")
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=["no", "yes"]))
    scores = bias_scores(dataset, "text", backbone=str(backbones["bert"]), epochs=1, max_length=16)
    assert np.isnan(scores).tolist() == [False, False, True, False, False]


def test_the_example_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reviews(64).to_csv("reviews.csv")
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)[1], names)
    assert names["trainer"].state.global_step == 64 // 8 * 3
    assert names["sampler"].epoch == 3
