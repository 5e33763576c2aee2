"""Short training runs of every kind of model on a given device, for a real GPU and for `cuda_rules`."""

import numpy as np
import torch

from curriculum_debias.config.presets import resolve_strategy
from curriculum_debias.config.settings import HypernetworkConfig, TrainConfig
from curriculum_debias.continual.model import ContinualModel
from curriculum_debias.continual.questions import Questions, Tasks
from curriculum_debias.continual.training import create_trainer
from curriculum_debias.data.pixels import Pixels
from curriculum_debias.models.classifier import Classifier
from curriculum_debias.models.hardware import DeviceConfig
from curriculum_debias.models.images import ImageClassifier
from curriculum_debias.registry import list_strategies
from curriculum_debias.scores.forgetting import ForgettingTracker
from curriculum_debias.strategies.base import Strategy, create_strategy
from curriculum_debias.strategies.experts import OneVersusRest
from curriculum_debias.training.evaluation import predict_logits
from curriculum_debias.training.schedule import Schedule
from curriculum_debias.training.shuffled_gradients import ShuffledGradientTrainer
from curriculum_debias.training.trainer import Trainer
from support.tiny_models import LABELS, METHODS, create_random_tokens

EXAMPLE_COUNT = 12
TOKENS = create_random_tokens(np.arange(EXAMPLE_COUNT) % 7 + 2)
LABEL_INDICES = np.arange(EXAMPLE_COUNT) % len(LABELS)
PROBABILITIES = np.random.default_rng(0).dirichlet(np.ones(len(LABELS)), EXAMPLE_COUNT)
SCHEDULE = Schedule(TrainConfig(stages=2, batch_size=EXAMPLE_COUNT), EXAMPLE_COUNT)
STRATEGY_KINDS = [*list_strategies(), "one_versus_rest"]


def train_and_predict(trainer):
    """The state is saved and restored after each step, as by a resumed job."""
    for _ in trainer.run():
        trainer.load_state_dict(trainer.state_dict())
    return predict_logits(trainer.model, trainer.inputs)


def run_classifier(device, backbone, method="lora", kind="vanilla"):
    def create_model():
        return Classifier.create(backbone, LABELS, METHODS[method], SCHEDULE.steps, DeviceConfig(device, "bf16"))

    if kind == "one_versus_rest":
        strategy = OneVersusRest(2, LABEL_INDICES, PROBABILITIES)
    else:
        settings = resolve_strategy(kind)
        strategy = create_strategy(settings, 2, LABEL_INDICES, PROBABILITIES)
    strategy.prepare_inputs(TOKENS, backbone)
    arguments = create_model(), TOKENS, strategy, SCHEDULE, 0, ForgettingTracker(LABEL_INDICES)
    trainer = ShuffledGradientTrainer(create_model(), *arguments) if kind == "chance" else Trainer(*arguments)
    return trainer.model, train_and_predict(trainer)


def run_image_network(device, network):
    images = np.random.default_rng(0).integers(0, 256, (EXAMPLE_COUNT, 16, 16, 3), np.uint8)
    pixels = Pixels(images, np.arange(EXAMPLE_COUNT))
    model = ImageClassifier(network, pixels, len(LABELS), METHODS["full"], DeviceConfig(device, "bf16"))
    return train_and_predict(Trainer(model, pixels, Strategy(2, LABEL_INDICES), SCHEDULE, 0))


def run_task_stream(device, backbone, method):
    """Two tasks, since the regularizers start with the second."""
    model = ContinualModel(
        backbone, method, HypernetworkConfig(width=4, logit_width=2, hidden=4), DeviceConfig(device, "bf16")
    )
    for name in ("first", "second"):
        tasks = Tasks.from_questions({name: Questions(TOKENS, LABEL_INDICES, np.array([[4, 3], [5, 3], [6, -1]]))})
        model.start_tasks({name: torch.randn(EXAMPLE_COUNT, model.network.hidden_size)}, is_upstream=True)
        outputs = train_and_predict(
            create_trainer(model, tasks, TrainConfig(stages=1, batch_size=EXAMPLE_COUNT), None, 0)
        )
        if method == "bihnet_ewc":
            model.accumulate_fisher(tasks, EXAMPLE_COUNT, 0)
        model.load_stream_state({key: tensor.cpu() for key, tensor in model.get_stream_state().items()})
    return outputs


def create_variable_length_loop(device, backbone, method, **execution):
    """Its batches have several shapes, and its dropout is on."""
    tokens = create_random_tokens(np.random.default_rng(0).integers(2, 30, 44) * (1 if device == "cpu" else 3))
    schedule = Schedule(TrainConfig(stages=2, batch_size=8), len(tokens))
    torch.manual_seed(1)
    model = Classifier.create(backbone, LABELS, METHODS[method], schedule.steps, DeviceConfig(device, **execution))
    return Trainer(model, tokens, Strategy(2, np.arange(len(tokens)) % 3), schedule, 0)


def train_and_evaluate(trainer):
    for _ in trainer.run():
        pass
    return trainer.model.eval()(trainer.inputs).detach()
