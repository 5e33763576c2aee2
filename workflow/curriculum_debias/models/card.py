"""The model card of a run's `model/`, and of an exported model."""

import json
from typing import Any

from curriculum_debias.config.settings import MethodConfig
from curriculum_debias.models import uses_token_types
from curriculum_debias.models.methods import accepts_cache
from curriculum_debias.storage.records import Record

CARD = """\
---
pipeline_tag: text-classification
tags: [curriculum-debiasing]
{base_model}---

# {task}: {method}, {strategy}, seed {seed}

A text classifier, fine-tuned by Curriculum Debiasing. The study's report has its accuracy. It may still rely on
shortcuts that no evaluation split tests.

```yaml
backbone: {backbone_model}
text_columns: {text_columns}
labels: {labels}  # in the order of the logits
max_length: {max_length}  # in tokens
```

## Use

{usage}
`curriculum-debias predict MODEL_DIRECTORY FILE` gives these probabilities for each row of a file. Like training, it
first strips each text of surrounding whitespace, and normalizes it to NFC.
"""
PIPELINE_USAGE = """\
With stock transformers, where `model_directory` is this directory and `examples` is a list such as
`{examples}`:

```python
from transformers import pipeline

classifier = pipeline("text-classification", model_directory)
predictions = classifier(examples, truncation=True, top_k=None)
```
"""
MODEL_USAGE = """\
Without this package, where `model_directory` is this directory, and {arguments}:

```python
import json
from pathlib import Path

{imports}from transformers import AutoModelForSequenceClassification, AutoTokenizer

description = json.loads(Path(model_directory, "classifier.json").read_text())
backbone = description["backbone"]
model = AutoModelForSequenceClassification.from_pretrained(
    {source},
    revision=backbone["revision"],
    id2label=dict(enumerate(description["labels"])),
    problem_type="single_label_classification",
    ignore_mismatched_sizes=True,
    dtype="float32",
)
{load}
tokenizer = AutoTokenizer.from_pretrained(model_directory, split_special_tokens=True)
options = dict(truncation=True, max_length=description["max_length"], return_token_type_ids={has_token_types})
inputs = tokenizer({texts}, **options, return_tensors="pt")
probabilities = model.eval()(**inputs).logits.softmax(1)[0]
```
"""
LOAD_PEFT = "model = PeftModel.from_pretrained(model, model_directory)"
LOAD_ADAPTERS = """\
weights = load_file(Path(model_directory, "trained.safetensors"))
for name in [key.removesuffix(".adapter.down.weight") for key in weights if key.endswith(".adapter.down.weight")]:
    width, hidden_size = weights[f"{{name}}.adapter.down.weight"].shape
    layer = model.get_submodule(name)
    layer.adapter = nn.ModuleDict({{"down": nn.Linear(hidden_size, width), "up": nn.Linear(width, hidden_size)}})
    layer.get_submodule({target}).register_forward_hook(
        lambda module, inputs, output, adapter=layer.adapter: output + adapter.up(adapter.down(output).relu())
    )
model.load_state_dict(weights, strict=False)"""
EXPORT_NOTE = "`curriculum-debias export MODEL_DIRECTORY OUTPUT_DIRECTORY` writes a copy that stock `pipeline` loads.\n"


def create_model_card(method: MethodConfig, model: Any, description: Record, is_merged: bool = False) -> str:
    """`model` is the transformers or peft model, and `description` the contents of `classifier.json`."""
    backbone = description["backbone"]
    return CARD.format(
        **description["cell"],
        base_model=f"base_model: {json.dumps(backbone['model'])}\n" if backbone["revision"] else "",
        backbone_model=json.dumps(backbone["model"]),
        text_columns=json.dumps(description["text"], ensure_ascii=False),
        labels=json.dumps(description["labels"], ensure_ascii=False),
        max_length=description["max_length"],
        usage=_describe_pipeline_usage(description) if is_merged else _describe_model_usage(method, model, description),
    )


def _describe_pipeline_usage(description: Record) -> str:
    is_pair = len(description["text"]) == 2
    examples = '[{"text": "First text.", "text_pair": "Second text."}]' if is_pair else '["One text.", "Another."]'
    return PIPELINE_USAGE.format(examples=examples)


def _describe_model_usage(method: MethodConfig, model: Any, description: Record) -> str:
    if method.kind == "bitfit":
        return EXPORT_NOTE
    if method.kind == "prefix" and not accepts_cache(model.get_base_model()):
        return "The stock model takes no prefix, so only `curriculum-debias` can run this model.\n"
    is_local, is_pair = "directory" in description["backbone"], len(description["text"]) == 2
    source = 'Path(model_directory, backbone["directory"])' if is_local else 'backbone["model"]'
    imports, load = "from peft import PeftModel\n", LOAD_PEFT
    if method.kind == "full":
        source, imports, load = "model_directory", "", ""
    elif method.kind == "adapter":
        imports = "from safetensors.torch import load_file\nfrom torch import nn\n"
        load = LOAD_ADAPTERS.format(target=json.dumps(_find_adapter_target(model)))
    usage = MODEL_USAGE.format(
        arguments="`text` and `text_pair` are the two texts of one example" if is_pair else "`text` is one string",
        imports=imports,
        source=source,
        load=load,
        texts="text, text_pair" if is_pair else "text",
        has_token_types=uses_token_types(model.config),
    )
    if method.tokens:
        return usage + "\nPass one example at a time: in a padded batch, peft may classify from a padding token.\n"
    return usage if method.kind == "adapter" else f"{usage}\n{EXPORT_NOTE}"


def _find_adapter_target(model: Any) -> str:
    """The submodule of a layer whose output the adapter transforms."""
    layer = next(module for module in model.modules() if hasattr(module, "adapter"))
    return next(name for name, module in layer.named_modules() if module._forward_hooks)
