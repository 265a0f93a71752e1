"""`taalash evaluate` and `taalash compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from taalash.cli.messages import say, status_line
from taalash.cli.options import (
    EncoderFoldersOption,
    FormatOption,
    ReportOption,
    check_writable,
    parse_settings,
)
from taalash.cli.output import Format, Row, print_document, print_rows, print_table
from taalash.cli.train import (
    AugmentOption,
    DataArgument,
    EncoderOption,
    LabelKind,
    PresetOption,
    SeedOption,
    SetOption,
    TargetOption,
)

if TYPE_CHECKING:
    from taalash.evaluation.result import Evaluation


def evaluate(
    model: Annotated[str, typer.Argument(help="A built-in model (default, indian, tala) or a file.")],
    data: DataArgument,
    report: ReportOption = None,
    encoder: EncoderFoldersOption = None,
    target: TargetOption = LabelKind.form,
    form: FormatOption = Format.table,
) -> None:
    """Measure a model on labelled recordings that it was not trained on."""
    from taalash.evaluation.evaluate import evaluate
    from taalash.genre.model import load_model

    check_writable(report)
    loaded = model if model == "tala" else load_model(model, encoder_folders=encoder or ())
    result = evaluate(loaded, data, target=target.literal(), progress=status_line)
    for note in result.notes:
        say(note)
    print_document(result.to_dict(), form, lambda: _show(result))
    if report:
        from taalash.evaluation.report import write_report

        write_report([result], report, title=f"{model} on {data}")
    if result.errors:
        raise typer.Exit(1)


def compare(
    data: DataArgument,
    arch: Annotated[str, typer.Option(metavar="A,B", help="Architectures, separated by commas.")] = "probe",
    report: ReportOption = None,
    encoder: EncoderOption = None,
    seed: SeedOption = 0,
    augment: AugmentOption = None,
    folds: Annotated[int, typer.Option(min=1, max=5, help="How many of the five grouped folds to run.")] = 5,
    target: TargetOption = LabelKind.form,
    preset: PresetOption = None,
    setting: SetOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Train architectures on the same folds and show their figures side by side."""
    from taalash.evaluation.compare import compare

    check_writable(report)
    results = compare(
        data,
        [name.strip() for name in arch.split(",") if name.strip()],
        encoder=encoder,
        seed=seed,
        augment=augment,
        folds=folds,
        target=target.literal(),
        settings=parse_settings(setting, preset=preset),
        progress=status_line,
    )
    for note in dict.fromkeys(note for result in results for note in result.notes):
        say(note)
    if form is Format.table:
        _show_side_by_side(results)
    else:
        print_rows(
            (result.to_dict() | {"optimistic": result.protocol == "random"} for result in results),
            form,
            [],
            _flat,
        )
    if report:
        from taalash.evaluation.report import write_report

        write_report(results, report, title=f"Architectures on {data}")
    if results[0].errors:
        raise typer.Exit(1)


def _flat(row: Row) -> Row:
    return {key: value for key, value in row.items() if not isinstance(value, dict | list)}


def _with_interval(share: float, interval: tuple[float, float]) -> str:
    return f"{share:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"


def _show(result: "Evaluation") -> None:
    right = "" if result.answered_accuracy is None else f", of which {result.answered_accuracy:.1%} right"
    print_table(
        [
            ("Recordings", str(result.n)),
            ("Top-1", _with_interval(result.accuracy, result.accuracy_interval)),
            ("Macro F1", _with_interval(result.macro_f1, result.macro_f1_interval)),
            ("Answered ok", f"{result.answered:.1%}{right}"),
            *result.further_figures(),
            *(("Trained on", path) for path in result.left_out[:10]),
        ]
    )
    print()
    lines = [
        (label, str(one.support), *(f"{share:.1%}" for share in (one.precision, one.recall, one.f1)))
        for label, one in result.classes.items()
        if one.support
    ]
    print_table([("Class", "Recordings", "Precision", "Recall", "F1"), *lines])


def _show_side_by_side(results: list["Evaluation"]) -> None:
    half = len(results) // 2
    heading = f"Top-1, {results[0].protocol} split"
    lines = [
        (
            honest.arch,
            _with_interval(honest.accuracy, honest.accuracy_interval),
            f"{honest.macro_f1:.1%}",
            f"{flattering.accuracy:.1%}",
            f"{honest.parameters:,}",
            f"{honest.seconds:.0f} s",
        )
        for honest, flattering in zip(results[:half], results[half:], strict=True)
    ]
    print_table([("Arch", heading, "Macro F1", "Random 80:20 (optimistic)", "Parameters", "Training"), *lines])
