"""A beets plugin that sets each track's genre with taalash, on import and by `beet taalash`."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from beets import config, ui
from beets.library import Item
from beets.plugins import BeetsPlugin

from taalash.core.errors import TaalashError
from taalash.core.text import printable

if TYPE_CHECKING:
    from taalash.library.lookup import GenreLookup

# Newer versions of beets hold a list of genres.
_FIELD = "genres" if "genres" in Item._fields else "genre"


class TaalashPlugin(BeetsPlugin):
    """The flexible field `taalash_genre` holds what was last set, which tells taalash's answer from the user's."""

    def __init__(self) -> None:
        super().__init__()
        self.config.add({"auto": True, "model": None, "overwrite": False})
        if self.config["auto"].get(bool):
            self.import_stages = [self._on_import]
            self.register_listener("import_task_files", self._on_files_placed)

    def commands(self) -> list[ui.Subcommand]:
        command = ui.Subcommand("taalash", help="set genres by listening to the music")
        command.parser.add_option("-f", "--overwrite", action="store_true", help="replace genres that you set")
        command.parser.add_option("-p", "--pretend", action="store_true", help="show the changes and make none")
        command.parser.add_option("-m", "--model", help="a built-in model or a model file")
        command.func = self._on_command
        return [command]

    @cached_property
    def _lookup(self) -> "GenreLookup":
        from taalash.library.lookup import GenreLookup

        model = self.config["model"].get()
        return GenreLookup(model=model and os.path.expanduser(model))  # noqa: PTH111 - a built-in name stays a str

    def _on_import(self, session: Any, task: Any) -> None:
        try:
            for item in self._changed(task.imported_items()):
                item.store()  # the file is still the original, which may be about to be copied
        except TaalashError as error:
            self._log.error("no genres were set: {}", printable(str(error)))

    def _on_files_placed(self, session: Any, task: Any) -> None:
        """Beets has written the tags by now, unless the files were imported as they are."""
        if config["import"]["write"].get(bool) and not task.apply:
            for item in task.imported_items():
                if _genres(item) == [item.get("taalash_genre")]:
                    item.try_sync(write=True, move=False)

    def _on_command(self, library: Any, options: Any, query: list[str]) -> None:
        self.config.set_args({"overwrite": options.overwrite, "model": options.model})
        try:
            for item in self._changed(list(library.items(query))):
                ui.print_(printable(f"{os.fsdecode(item.path)}: {item['taalash_genre']}"))
                if not options.pretend:
                    item.try_sync(write=ui.should_write(), move=False)
        except TaalashError as error:
            raise ui.UserError(printable(str(error))) from error  # type: ignore[attr-defined]

    def _changed(self, items: Sequence[Item]) -> Iterator[Item]:
        """Set the genre of those that may have it set, and yield each that is now different."""
        overwrite = self.config["overwrite"].get(bool)
        free = {
            os.fsdecode(item.path): item
            for item in items
            if overwrite or _genres(item) in ([], [item.get("taalash_genre")])
        }
        for result in self._lookup.genres(free) if free else ():
            item = free[str(result.path)]
            if result.error:
                self._log.warning("{}", printable(result.error))
            elif result.label and _genres(item) != [result.label]:
                item[_FIELD] = [result.label] if _FIELD == "genres" else result.label
                item["taalash_genre"] = result.label
                yield item


def _genres(item: Item) -> list[str]:
    held = item.get(_FIELD, with_album=False)
    return list(filter(None, held if isinstance(held, list) else [held]))
