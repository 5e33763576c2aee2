"""How well the audit's `suspect` finds flipped labels, beside cleanlab (`pip install cleanlab`) on the same flips.

snakemake audit --cores 2 --configfile benchmarks/label_errors.yaml
python benchmarks/label_errors.py results/label_errors
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from scipy import sparse
from sklearn.metrics import roc_auc_score

from curriculum_debias.data.prepared import PreparedTask
from curriculum_debias.scores.shortcut import assign_folds, compute_ngram_features, predict_out_of_fold
from curriculum_debias.scores.storage import read_probabilities

study, rows = Path(sys.argv[1]), {}
for file in sorted(study.glob("audit/*/examples.csv")):
    task, audit = PreparedTask.open(study / "data" / file.parent.name), pd.read_csv(file)
    texts, labels = task.read_texts("train"), task.read_training_labels()
    ngrams = sparse.hstack([compute_ngram_features(column, 2)[0] for column in texts], "csr")
    auxiliary = read_probabilities(next(study.glob(f"scores/{task.directory.name}/confidence/*.parquet")), task.labels)
    detectors = {
        "suspect": audit["suspect"],
        "forgetting_events": audit["forgetting_events"],
        "cleanlab, n-grams out of fold": -get_label_quality_scores(
            labels, predict_out_of_fold(ngrams, labels, assign_folds(texts, 0))
        ),
        "cleanlab, the auxiliary model": -get_label_quality_scores(labels, auxiliary),
    }
    flipped = task.read_column("train", "flipped")
    rows[task.directory.name] = {name: roc_auc_score(flipped, values) for name, values in detectors.items()}
    rows[task.directory.name]["auxiliary accuracy, unflipped"] = np.mean((auxiliary.argmax(1) == labels)[~flipped])
print(pd.DataFrame(rows).round(3))
