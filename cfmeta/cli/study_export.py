"""The work of `cfmeta export`."""

import tempfile
from pathlib import Path

from cfmeta.atomic import write_atomically
from cfmeta.cli.export import write_table
from cfmeta.cli.progress import log
from cfmeta.errors import InputError
from cfmeta.stages.export.aslib import scenarios
from cfmeta.stages.export.folds import study_folds
from cfmeta.stages.folder import check_folder
from cfmeta.stages.study import Study


def write_export(study: Study, kind: str, form: str, folder: Path) -> None:
    """All or nothing, since some of the folds would pass for all."""
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose a new folder")
    check_folder(study.folder, writable=False)
    if missing := study.survey.to_download:
        raise InputError(f"run `cfmeta datasets download {' '.join(missing)}` first")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".cfmeta-", dir=folder) as name:
        draft = Path(name)
        if kind == "aslib":
            for path, content in scenarios(study):
                write_atomically(draft / path, content)
        else:
            _write_folds(study, form, draft)
        if not (written := list(draft.iterdir())):
            raise InputError("the study has no folds to export")
        for path in written:
            path.rename(folder / path.name)


def _write_folds(study: Study, form: str, folder: Path) -> None:
    guarded = 0
    for fold in study_folds(study):
        if form == "recbole":
            for path, content in fold.recbole_files().items():
                write_atomically(folder / path, content)
        else:
            for path, table in fold.plain_files(form).items():
                guarded += write_table(table, folder / path)
    if guarded:
        log.info("%d ids got a leading ', so that no spreadsheet runs them", guarded)
