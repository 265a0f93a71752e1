"""From a person's labels to a model, and a report on recordings that the measured models never heard."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from taalash.core.errors import DatasetError
from taalash.core.progress import Progress
from taalash.datasets.dataset import Dataset
from taalash.datasets.load import load_dataset
from taalash.library import Library
from taalash.theory.vocabulary import OTHER

# With fewer, holding one recording out leaves too few to learn from and to tune on.
FEWEST_RECORDINGS = 3


def lessons(library: Library) -> Dataset:
    """The labels that have enough recordings, with a note on the others. Raises `DatasetError` below two."""
    dataset = library.labels_dataset()
    counts = Counter(example.label for example in dataset.examples)
    scarce = sorted(label for label, count in counts.items() if count < FEWEST_RECORDINGS)
    if len(set(counts) - {OTHER, *scarce}) < 2:
        raise DatasetError(f"training needs at least two labels with {FEWEST_RECORDINGS} recordings each")
    note = f"Left out, with fewer than {FEWEST_RECORDINGS} recordings: {', '.join(scarce)}."
    examples = tuple(example for example in dataset.examples if example.label not in scarce)
    return load_dataset(replace(dataset, examples=examples, notes=(note,) if scarce else ()))


def teach(library: Library, target: Path, progress: Progress) -> None:
    """Write a model of all the labels to `target`, and beside it a report from grouped folds."""
    from taalash.evaluation.compare import honest_folds, measure
    from taalash.evaluation.report import write_report
    from taalash.models.file import write_model_file
    from taalash.training.assemble import fit_model
    from taalash.training.protocol import Options
    from taalash.training.train import choose_recipe, hear_dataset

    dataset = lessons(library)
    heard = hear_dataset(dataset, choose_recipe(dataset, "probe", None), None, progress)
    notes = [*dataset.notes]
    if heard.skipped:
        notes.append(f"Left out {len(heard.skipped)} recording(s) that are unreadable, silent or too short.")
    model = fit_model(heard, Options(progress=lambda _, done, total: progress("Learning", done, total)))

    protocol, folds, caveats = honest_folds(heard, seed=0)
    testing = Options(progress=lambda *_: progress("Testing on held-out recordings", 0, None))
    if len(folds) < 3:  # with one group held out, the other cannot be split by group for tuning
        heard = replace(heard, grouping=replace(heard.grouping, groups=heard.grouping.recordings))
        notes.append("Tested on only two artists or albums, so the range is narrower than it should be.")
    evaluation = measure(heard, folds, testing, protocol, [*notes, *caveats])
    write_report([evaluation], target.with_suffix(".html"), title=f"{target.stem}, on held-out recordings")
    # The card's own figures come from the folds that tuned it. These are the report's, which tuned nothing.
    figures = {name: getattr(evaluation, name) for name in ("n", "accuracy", "accuracy_interval", "macro_f1")}
    card = model.card | {"figures": figures | {"protocol": protocol}, "notes": [*notes, *model.card["notes"]]}
    write_model_file(replace(model.file, card=card), target)
