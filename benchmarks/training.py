"""Time our trainer beside `Trainer` + `peft`, stock and at its best, and print the table as it fills.

Needs only torch, transformers and peft:  PYTHONPATH=workflow python benchmarks/training.py
"""

import argparse
import json
import multiprocessing
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import torch
import transformers

import workloads
from contenders import ON_GPU, Trial, measure_seconds, run_hf_trainer, run_our_trainer
from curriculum_debias.config.settings import TrainConfig
from curriculum_debias.models.hardware import DeviceConfig, choose_execution, describe_hardware
from curriculum_debias.models.projection import choose_kernel

EPOCH_STEPS = workloads.EXAMPLE_COUNT // workloads.BATCH_SIZE
SHORT_TRIAL_STEPS = {"bert_tiny": EPOCH_STEPS, "minilm": 8, "bert": 5, "smollm": 4}  # steps, on a CPU
REPETITIONS = {"bert_tiny": 5}  # its trials last a second or two
HF_STEPS = 16  # evenly spaced batches of its epoch, for its steady rate
CPU_HF_OPTIONS = [{"bf16": "autocast"}, {"bf16": "weights"}, {"attention": "eager"}, {"compile": True}]
GPU_HF_OPTIONS = [{"bf16": "weights"}, {"bf16": "weights", "compile": True, "graphs": True}]
HF_OPTIONS = GPU_HF_OPTIONS if ON_GPU else CPU_HF_OPTIONS
FASTEST_OPTIONS = {"compile": True} if ON_GPU else {"precision": "int8", "compile": True}
HEADLINE, SMALL = (["bert", "llama"],) * 2 if ON_GPU else (["bert_tiny", "bert", "smollm"], ["minilm", "smollm"])
ROWS = {
    "headline": [(model, "lora", texts) for model in HEADLINE for texts in ("mnli", "qqp")]
    + [("bert_tiny", "full", texts) for texts in ("mnli", "qqp")],
    "methods": [(model, method, "mnli") for model in SMALL for method in workloads.METHODS],
    "long": [(model, "lora", "long") for model in SMALL],
}


def run_in_subprocess(contender, trial):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["contenders"])
    with ProcessPoolExecutor(1, context, warnings.simplefilter, ("ignore",)) as pool:
        result = pool.submit(contender, trial).result()
    print(f"  {contender.__name__} {trial.options}: {result['train']:.1f} a second", file=sys.stderr, flush=True)
    return {**result, "options": trial.options, "examples": trial.steps * workloads.BATCH_SIZE}


def run_interleaved(repetition_count, *contenders):
    """Each contender's median trial. The trials alternate, so that other load on the machine affects all alike."""
    rounds = [[run_in_subprocess(*each) for each in contenders] for _ in range(repetition_count)]
    return [
        sorted(results, key=lambda result: result["train"])[repetition_count // 2]
        for results in zip(*rounds, strict=True)
    ]


def search_hf_options(trial, try_compile):
    """Start from length grouping, and keep each further option that speeds up a short trial."""
    trial = replace(trial, evaluate=False)
    best = run_in_subprocess(run_hf_trainer, replace(trial, options={"grouping": True}))
    for option in HF_OPTIONS if try_compile else HF_OPTIONS[:-1]:
        candidate = run_in_subprocess(run_hf_trainer, replace(trial, options=best["options"] | option))
        best = max(best, candidate, key=lambda result: result["train"])
    return best["options"]


def measure_matmul_gflops():
    """GFLOP/s of the fastest kernel for BERT-base's largest product."""
    device = "cuda" if ON_GPU else "cpu"
    inputs, weight = torch.randn(1280, 768, device=device), torch.randn(3072, 768, device=device)

    def measure_gflops(product, *arguments):
        seconds = min(measure_seconds(lambda: product(*arguments)) for _ in range(30))
        return round(2 * inputs.shape[0] * weight.numel() / seconds / 1e9)

    kernel = choose_kernel(DeviceConfig(device))
    limits = {"fp32": measure_gflops(kernel(weight, torch.float32), inputs, None)}
    if choose_execution(TrainConfig()).precision == "bf16":
        limits["bf16"] = measure_gflops(kernel(weight, torch.bfloat16), inputs.bfloat16(), None)
    return limits | {"int8": measure_gflops(torch._int_mm, inputs.to(torch.int8), weight.to(torch.int8).T)}


def format_row(row, name):
    result, stock, best = row[name], row.get("stock"), row["best"]
    counts_startup = stock and name == "defaults" and not ON_GPU  # there, the timed pass lasts under a second
    rate = result["examples"] / (result["examples"] / result["train"] + (result["startup"] if counts_startup else 0))
    cells = [
        *(row["model"], row["method"], row["texts"], name),
        f"{rate:,.1f}",
        *(f"{other['train']:,.1f}" if other else "" for other in (stock, best)),
        *(f"{rate / other['train']:.2f}×" if other else "" for other in (stock, best)),
        f"{result['startup']:.0f}",
        f"{result['peak_mb']:,} / {stock['peak_mb']:,}" if stock else "",
        f"{result['evaluate'] / best['evaluate']:.2f}×" if "evaluate" in result and "evaluate" in best else "",
    ]
    return "| " + " | ".join(cells) + " |"


HEADER = """\
| Model | Method | Texts | Our setting | Ours | Stock | Best | Against stock | Against best \
| Our start-up, s | Peak MB: ours / stock | Evaluation against best |
|---|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--models", nargs="+", choices=workloads.MODELS, default=list(workloads.MODELS))
    parser.add_argument("--texts", nargs="+", choices=workloads.TEXTS, default=list(workloads.TEXTS))
    parser.add_argument("--data-dir", type=Path, help="use the Hub's weights, and the real pairs in this directory")
    parser.add_argument("--no-peer-compile", nargs="+", default=[], metavar="MODEL", help="skip that slow trial")
    parser.add_argument("--json", type=Path, help="also write every measurement here")
    arguments = parser.parse_args()
    transformers.logging.disable_progress_bar()
    machine = describe_hardware("cuda" if ON_GPU else "cpu") | {"gflops": measure_matmul_gflops()}
    print(machine, HEADER, sep="\n\n", flush=True)
    rows, options = [], {}
    with tempfile.TemporaryDirectory() as temporary_directory:
        selected_rows = [(name, *row) for name in arguments.parts for row in ROWS[name] if row[0] in arguments.models]
        selected_rows = [row for row in selected_rows if row[-1] in arguments.texts]
        for part, model, method, texts in sorted(selected_rows, key=lambda row: arguments.models.index(row[1])):
            directory = workloads.prepare_backbone(model, Path(temporary_directory), arguments.data_dir)
            tokens = workloads.create_tokens(texts, directory, arguments.data_dir)
            is_long = texts == "long" or method == "prompt"
            steps = EPOCH_STEPS if ON_GPU else max(SHORT_TRIAL_STEPS[model] // (4 if is_long else 1), 2)
            short = Trial(directory, workloads.METHODS[method], tokens, steps, warms_up=True)
            trial = replace(short, steps=EPOCH_STEPS, warms_up=steps == EPOCH_STEPS) if part == "headline" else short
            if part == "methods" and any(row["model"] == model and row["method"] == method for row in rows):
                continue
            options_key = (model, "long sequences" if is_long else method if part == "headline" else "lora")
            if options_key not in options:
                options[options_key] = search_hf_options(
                    short, part == "headline" and model not in arguments.no_peer_compile
                )
            row = {"part": part, "model": model, "method": method, "texts": texts, "tokens": tokens.lengths.mean()}
            if part == "headline":
                row["stock"] = run_in_subprocess(
                    run_hf_trainer, replace(short, evaluate=False, warms_up=trial.warms_up)
                )
            hf_trial = replace(short, steps=max(steps, min(trial.steps, HF_STEPS)), options=options[options_key])
            row["best"], row["defaults"] = run_interleaved(
                REPETITIONS.get(model, 1), (run_hf_trainer, hf_trial), (run_our_trainer, trial)
            )
            print(format_row(row, "defaults"), flush=True)
            if part == "headline" and model != "bert_tiny":
                row["fastest"] = run_in_subprocess(
                    run_our_trainer, replace(trial, options=FASTEST_OPTIONS, evaluate=False)
                )
                print(format_row(row, "fastest"), flush=True)
            rows.append(row)
            if arguments.json:
                arguments.json.write_text(json.dumps({"machine": machine, "rows": rows}, indent=1) + "\n")


if __name__ == "__main__":
    main()
