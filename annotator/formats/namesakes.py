"""Tell files of one name apart by their folders."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PurePath

#: The split that a folder's name stands for.
SPLIT_OF = {
    **dict.fromkeys(("train", "training", "training_data"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "testing_data"), "test"),
}


def distinct_ends(paths: Sequence[PurePath]) -> list[str]:
    """Their names, each with as many of its folders as it takes to tell them all apart."""
    parts = [path.parts[1:] if path.anchor else path.parts for path in paths]
    depth, count = 1, len(set(parts))
    while len({each[-depth:] for each in parts}) < count:
        depth += 1
    return ["/".join(each[-depth:]) for each in parts]


def shared_end(one: PurePath, other: PurePath) -> int:
    """How many of the two files' last folders are alike."""
    return sum(takewhile(bool, map(str.__eq__, _upwards(one), _upwards(other))))


def are_of_other_splits(one: PurePath, other: PurePath) -> bool:
    """As `train/cat/1.png` and `test/cat/1.png` are."""
    ours, theirs = (set(map(SPLIT_OF.get, _upwards(file))) - {None} for file in (one, other))
    return bool(ours - theirs and theirs - ours)


class ImageFolders:
    """The folders that some images lie in."""

    def __init__(self, images: Iterable[PurePath]) -> None:
        folders = set(map(_upwards, images))
        self._ends = {each[: depth + 1] for each in folders for depth in range(len(each))}

    def tell_apart(self, path: PurePath, image: PurePath) -> bool:
        """Whether `path` leads to another of these folders than the image's, or another split."""
        folders, depth = _upwards(path), shared_end(path, image) + 1
        is_elsewhere = len(folders) >= depth and folders[:depth] in self._ends
        return bool(_upwards(image)) and (is_elsewhere or are_of_other_splits(path, image))


def _upwards(file: PurePath) -> tuple[str, ...]:
    return tuple(folder.casefold() for folder in reversed(file.parent.parts))
