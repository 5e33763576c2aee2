"""The job that computes a task's tokens, its contexts, and the states of a frozen encoder."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import layer_norm

from curriculum_debias.config.continual_runs import EncodeJobConfig
from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.continual.adapters import Adapters
from curriculum_debias.continual.network import Network, load_frozen_network
from curriculum_debias.continual.questions import CONTEXTS_KEY, PADDING_ID, Questions, index_padded_tokens
from curriculum_debias.continual.sampling import sample_crossfit_shots, sample_shots
from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.data.tokens import Tokens, open_tokenizer, tokenize_examples
from curriculum_debias.errors import StudyError
from curriculum_debias.models.download import check_length
from curriculum_debias.models.hardware import choose_execution, keep_freed_memory
from curriculum_debias.storage.files import write_atomically
from curriculum_debias.storage.records import FORMAT_VERSION
from curriculum_debias.training.evaluation import split_into_batches


def encode_task(config: EncodeJobConfig, paths: dict[str, Path]) -> None:
    keep_freed_memory()
    task, train = PreparedTask.open(paths["task"]), config.train
    backbone = paths["backbone"]
    check_length(backbone, config.backbone, train.max_length, 0)
    answers, tensors = _tokenize_answers(open_tokenizer(backbone, train.max_length), task), {}
    for name, split in zip(("train", "test"), task.splits, strict=True):
        first, *rest = task.read_texts(split)
        labels = np.searchsorted(task.labels, task.read_column(split, "label"))
        rows = _select_training_rows(labels, config) if name == "train" else np.arange(len(labels))
        examples = tuple((f"{config.question} {first[row]}".strip(), *(texts[row] for texts in rest)) for row in rows)
        tokens, states = _encode_examples(examples, backbone, train, config.frozen_encoder)
        questions = Questions(tokens, labels[rows], answers, states)
        if name == "train":
            tensors[CONTEXTS_KEY] = compute_contexts(
                load_frozen_network(backbone, choose_execution(train), False), questions
            )
        tensors |= questions.to_tensors(name)
    with write_atomically(paths["output"]) as temporary_path:
        save_file(tensors, temporary_path, {"format_version": str(FORMAT_VERSION)})


def _select_training_rows(labels: np.ndarray, config: EncodeJobConfig) -> np.ndarray:
    if config.shots is None:
        return np.arange(len(labels))
    if config.crossfit_seeds:
        return sample_crossfit_shots(labels, config.shots, config.crossfit_seeds)
    return sample_shots(labels, config.shots, config.draw)


@lru_cache(maxsize=2)  # consecutive draws of a task alternate between a training split and their common test split
def _encode_examples(
    examples: tuple[tuple[str, ...], ...], backbone: Path, train: TrainConfig, is_encoder_frozen: bool
) -> tuple[Tokens, Tensor | None]:
    tokens = tokenize_examples(open_tokenizer(backbone, train.max_length), examples)
    network = load_frozen_network(backbone, choose_execution(train), False)
    return tokens, compute_encoder_states(network, tokens) if is_encoder_frozen else None


def _tokenize_answers(tokenizer: Tokenizer, task: PreparedTask) -> np.ndarray:
    """A label's answer is its name, with spaces for underscores."""
    answers = [tokenizer.encode(label.replace("_", " ")).ids for label in task.labels]
    if len(set(map(tuple, answers))) < len(answers):
        raise StudyError(f"{task.directory.name}: two labels have the same token ids; rename them with `labels`")
    return np.array([ids + [PADDING_ID] * (max(map(len, answers)) - len(ids)) for ids in answers])


@torch.no_grad()
def compute_encoder_states(network: Network, tokens: Tokens) -> Tensor:
    device = network.execution.device
    states = torch.empty(len(tokens.ids), network.hidden_size, dtype=network.execution.dtype)
    for rows in split_into_batches(tokens.lengths, device):
        token_indices, mask = index_padded_tokens(tokens.select(rows))
        ids, attention_mask = (torch.from_numpy(array).to(device) for array in (tokens.ids[token_indices], mask))
        states[token_indices[mask]] = network.run_encoder(ids, attention_mask, Adapters([]))[attention_mask].cpu()
    return states


@torch.no_grad()
def compute_contexts(network: Network, questions: Questions) -> Tensor:
    """The context predictor R(x, y): the decoder's normalized state at the last answer token."""
    vectors = torch.empty(len(questions), network.hidden_size)
    for rows in split_into_batches(questions.lengths, network.execution.device):
        batch = questions.select(rows).pad_batch(network.execution.device)
        last_positions = (batch.answers != PADDING_ID).sum(1) - 1
        vectors[rows] = network.run_decoder(batch, Adapters([]))[torch.arange(len(rows)), last_positions].cpu()
    return layer_norm(vectors, vectors.shape[1:])
