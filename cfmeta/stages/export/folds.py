"""The very rows that the baselevel trains, tunes and tests on."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import yaml

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.positives import least_positive, rows_from
from cfmeta.evaluation.trial import judge_for, validation_judge
from cfmeta.stages.baselevel.stage import BaselevelStage
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

_RECBOLE_FIELDS = {"user": "user_id:token", "item": "item_id:token"}


@dataclass(frozen=True)
class ExportedFold:
    folder: Path
    """Relative, as `dataset/split-fold`."""
    dataset: Dataset
    judge: Judge
    tuning: Judge | None
    """None if the training rows cannot be split again."""

    def plain_files(self, suffix: str) -> dict[Path, pa.Table]:
        parts = {"train": self.judge.fold.train, "test": self.judge.fold.test}
        if self.tuning:
            parts["tuning-train"] = self.tuning.fold.train
            parts["tuning-validation"] = self.tuning.fold.test
        return {self.folder / f"{name}.{suffix}": self._table(rows) for name, rows in parts.items()}

    def recbole_files(self) -> dict[Path, bytes]:
        """RecBole takes every row for an interaction, so ranking leaves the others out."""
        if not self.tuning:
            log.warning("%s: left out, since RecBole needs validation rows", self.folder)
            return {}
        protocol, train = self.judge.protocol, self.judge.fold.train
        options = protocol.ranking
        positives = options.positives if protocol.task == "ranking" else "all"
        relevant = positives if options.relevant_from is None else options.relevant_from
        parts = {
            "train": (self.tuning.fold.train, positives),
            "valid": (self.tuning.fold.test, relevant),
            "test": (self.judge.fold.test, relevant),
        }
        files = {}
        for name, (rows, threshold) in parts.items():
            frame = self._table(rows_from(rows, least_positive(train, threshold))).to_pandas()
            frame.columns = [_RECBOLE_FIELDS.get(each, f"{each}:float") for each in frame.columns]
            text = frame.to_csv(sep="\t", index=False, lineterminator="\n")
            files[self.folder / f"{self.folder.name}.{name}.inter"] = text.encode()
        settings = {
            "benchmark_filename": list(parts),
            "load_col": {"inter": [field.partition(":")[0] for field in frame.columns]},
        }
        return files | {self.folder / "recbole.yaml": yaml.safe_dump(settings).encode()}

    def _table(self, rows: Interactions) -> pa.Table:
        columns = {
            "user": self.dataset.typed_user_ids.take(rows.users),
            "item": self.dataset.typed_item_ids.take(rows.items),
        }
        if rows.feedback != "implicit":
            columns["rating" if rows.feedback == "explicit" else "count"] = rows.values
        if rows.times is not None:
            columns["timestamp"] = rows.times
        return pa.table(columns)


def study_folds(study: Study) -> Iterator[ExportedFold]:
    """Each fold once, since both tasks share it."""
    stage = BaselevelStage()
    stage.check(study)
    # The ranking task's comes last, and prevails.
    protocols = {each.split_name: each for each, _ in stage.section(study).protocols(study.seed)}
    for listed in study.datasets:
        dataset = listed.input_with_ids.load()
        for split, protocol in protocols.items():
            for fold in range(protocol.fold_count):
                folder = Path(listed.file_name, f"{split}-{fold}")
                try:
                    judge = judge_for(dataset, protocol, fold)
                except Skipped as reason:
                    log.warning("%s: left out: %s", folder, reason)
                    continue
                if fold == 0 and judge.notes:
                    log.info("%s: %s", listed.name, "; ".join(judge.notes))
                yield ExportedFold(folder, dataset, judge, _tuning(judge, fold))


def _tuning(judge: Judge, fold: int) -> Judge | None:
    try:
        return validation_judge(judge, fold)
    except Skipped:
        return None
