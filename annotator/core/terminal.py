"""What commands share: the home option, tables, JSON and progress bars."""

import codecs
import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import click

from annotator.translations import LANGUAGES, speaking
from assessment.kinds import Kinds
from assessment.language import gettext as _

Command = Callable[..., Any]

_SPELLED = {
    **{"α": "alpha", "κ": "kappa", "ρ": "rho", "τ": "tau", "✓": "v", "×": "x"},
    **{
        "−": "-",
        "–": "-",
        "─": "-",
        "≥": ">=",
        "≤": "<=",
        "→": "->",
        "“": '"',
        "”": '"',
        "…": "...",
        "·": "|",
    },
}
# These would ring the terminal's bell or move its cursor.
_UNPRINTED = dict.fromkeys(b"\a\b\v\f\r")
_GAP = "   "


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_SPELLED.get(char) or ascii(char)[1:-1] for char in lacking), error.end


codecs.register_error("spell_out", _spell_out)


def spell_out_what_the_terminal_lacks() -> None:
    """On Windows, output that goes to a file is in a code page that has no α and no Hangul."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell_out")


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "spell_out").decode(encoding)


def refusal_text(error: Exception) -> str:
    """An error's message, and the options that would settle it."""
    names = ", ".join(f"--{name}" for name in getattr(error, "settings", ()))
    return _("%(error)s See %(names)s.", error=error, names=names) if names else str(error)


class LazyGroup(click.Group):
    """A group with further subcommands: `lazy` returns {name: ("module:attribute", summary)}."""

    def __init__(
        self, *args: Any, lazy: Callable[[], Mapping[str, tuple[str, str]]], **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.lazy = lazy

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.lazy(), *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        kinds = Kinds[click.Command]({name: target for name, (target, _) in self.lazy().items()})
        return kinds.load(cmd_name) if cmd_name in kinds else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(name, summary) for name, (_, summary) in self.lazy().items()]
        rows += [(name, command.get_short_help_str(70)) for name, command in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one, in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _remember_home(context: click.Context, _option: click.Parameter, value: Path | None) -> None:
    if value is not None:
        context.meta["home"] = value


home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_remember_home,
    expose_value=False,
    help="Folder of the database and files. Default: BLINDMARK_HOME, or your data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
encoding_option = click.option("--encoding", help="The file's, such as cp949, if it is refused.")
existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


def _speak(context: click.Context, _option: click.Parameter, language: str | None) -> None:
    if language:
        context.with_resource(speaking(language))


language_option = partial(
    click.option,
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    expose_value=False,
    callback=_speak,
)


def _require_csv(_context: click.Context, _argument: click.Parameter, file: Path) -> Path:
    if file.suffix.lower() not in {".csv", ".txt", ""}:
        raise click.BadParameter(f"{file} would hold CSV. Call it {file.with_suffix('.csv')}.")
    return file


csv_argument = click.argument(
    "file", type=click.Path(dir_okay=False, path_type=Path), callback=_require_csv
)


def usual_home() -> Path:
    from platformdirs import user_data_path

    return Path(os.environ.get("BLINDMARK_HOME") or user_data_path("blindmark", appauthor=False))


def home_folder() -> Path:
    return Path(click.get_current_context().meta.get("home") or usual_home())


def pass_home(command: Command) -> Command:
    """Add `--home`, and pass the open `Home` as the first argument."""

    @home_option
    @wraps(command)
    def with_home(*args: Any, **options: Any) -> Any:
        from annotator.core.home import Home

        url = os.environ.get("BLINDMARK_DATABASE_URL")
        with Home(home_folder(), url) as home, home.scratch.as_temporary_folder():
            return command(home, *args, **options)

    return with_home


def pass_session(command: Command) -> Command:
    """Add `--home`, and pass a session that is committed if the command succeeds."""

    @pass_home
    @wraps(command)
    def with_session(home: Any, *args: Any, **options: Any) -> None:
        click.get_current_context().meta["before_session"](home)
        with home.session() as session:
            command(session, *args, **options)
            session.commit()

    return with_session


def print_next(*steps: str) -> None:
    """Suggest commands, on standard error so that a saved table does not hold them."""
    commands = "\n      ".join(f"blindmark {step}" for step in steps)
    click.secho(_("Next: %(commands)s", commands=commands), dim=True, err=True)


def print_notes(notes: Iterable[str]) -> None:
    """On standard error, so that JSON on standard output stays whole."""
    for note in notes:
        click.echo(note, err=True)


def collection_name(paths: Sequence[Path]) -> str:
    """The name of the folder or file, or of the folder that holds several."""
    first = paths[0].resolve()
    return first.parent.name if len(paths) > 1 else first.name if first.is_dir() else first.stem


def print_json(value: object) -> None:
    # JSON is UTF-8, with which a code page shares only ASCII.
    escape = codecs.lookup(sys.stdout.encoding or "utf-8").name != "utf-8"
    click.echo(json.dumps(value, ensure_ascii=escape, indent=2, allow_nan=False, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print rows whole, however narrow the terminal. Floats get three decimals, None a dash."""
    from rich.cells import cell_len, set_cell_size

    if title:
        click.secho(title, bold=True)
    # Rich's own tables take a second for each few thousand rows.
    texts = [[_lines(value) for value in row] for row in chain([header], rows)]
    widths = [max(map(cell_len, chain(*column))) for column in zip(*texts, strict=True)]

    def drawn(row: list[list[str]]) -> str:
        lines = zip_longest(*row, fillvalue="")
        return "\n".join(_GAP.join(map(set_cell_size, line, widths)) for line in lines)

    click.secho(drawn(texts[0]), bold=True)
    rule = _printable("─") * (sum(widths) + len(_GAP) * (len(widths) - 1))
    click.echo("\n".join([rule, *map(drawn, texts[1:])]))


def _lines(value: object) -> list[str]:
    return _printable(_cell(value).translate(_UNPRINTED)).expandtabs().split("\n")


def print_records(keys: Sequence[str], rows: Iterable[Sequence[object]], *, as_json: bool) -> None:
    """A list of things, as a table or as JSON objects with these keys."""
    if as_json:
        print_json([dict(zip(keys, row, strict=True)) for row in rows])
    else:
        print_table([key.capitalize() for key in keys], rows)


def _cell(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.3f}" if isinstance(value, float) else str(value)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Show progress and the time left on standard error. Yields a function taking 0 to 1."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(escape(title), total=1.0)
        yield lambda fraction: bar.update(task, completed=fraction)
