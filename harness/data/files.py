"""Gives a corpus plugin its files: from the data folder as they are, or downloaded and checked."""

import hashlib
import os
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.base.console import say
from harness.base.errors import HarnessError, describe
from harness.sample import Corpus

MAX_FILE_BYTES = 500_000_000


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("AFFECT_EVAL_CACHE") or user_cache_path("affect-harness"))


@dataclass(frozen=True)
class Download:
    name: str
    """The file's place under the data folder, such as `mycorpus/train.csv`."""
    url: str
    checksum: str | None
    """The SHA-256 of what `url` returns, or `git:` and its git blob id. None where nobody has published one."""
    member: str | None = None
    """The file's path inside the zip or tar archive at `url`."""


class NotDownloaded(HarnessError):
    """The file is not on this machine, and was not to be fetched."""


class Files:
    """Every file handed out is hashed into `hashes`, which goes into the result."""

    def __init__(self, data_dir: str | Path | None = None, fetch: bool = True) -> None:
        self._fetch = fetch
        given = data_dir or os.environ.get("AFFECT_EVAL_DATA")
        self.data_dir = Path(given).expanduser() if given else None
        if self.data_dir and self.data_dir.exists() and not self.data_dir.is_dir():
            raise HarnessError(f"the data folder {self.data_dir} is a file; give the folder above the corpora")
        self.hashes: dict[str, str] = {}
        self.folder = Path()
        """Where a corpus's relative paths start: the folder of the task file."""

    def find(self, name: str) -> Path | None:
        """The file or folder of that name in the data folder, else in the cache."""
        roots = [root for root in (self.data_dir, cache_folder() / "data") if root]
        return next((root / name for root in roots if (root / name).exists()), None)

    def locate(self, download: Download) -> Path:
        if found := self.find(download.name):
            return found
        if not self._fetch:
            raise NotDownloaded(download.name)
        if self.data_dir and not self.data_dir.exists():
            raise HarnessError(f"the data folder {self.data_dir} does not exist")
        target = cache_folder() / "data" / download.name
        try:
            _fetch(download, target)
        except Exception as error:
            inside = f", take {download.member} out of it" if download.member else ""
            place = (self.data_dir or Path("DIR")) / download.name
            hint = "" if self.data_dir else ", then pass --data_dir DIR"
            cause = describe(error).partition(" (Caused by")[0]
            raise HarnessError(
                f"could not download {download.name} ({cause}).\nFetch {download.url}{inside} and save it as "
                f"{place}{hint}."
            ) from None
        return target

    @contextmanager
    def reading(self, source: Download | Path) -> Iterator[Path]:
        """Yield the path. A parsing failure inside the block becomes a message that names the file."""
        path = self.locate(source) if isinstance(source, Download) else source
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise HarnessError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 10**6} MB for a corpus file")
            with path.open("rb") as stream:
                name = source.name if isinstance(source, Download) else path.name
                self.hashes[name] = hashlib.file_digest(stream, "sha256").hexdigest()
            yield path
        except HarnessError:
            raise
        except OSError as error:
            raise HarnessError(f"{path}: {error.strerror or error}") from None
        except Exception as error:
            line = f":{error.lineno}" if hasattr(error, "lineno") else ""
            raise HarnessError(f"{path}{line}: damaged, or not in the expected format ({describe(error)})") from None


@dataclass(frozen=True)
class Source:
    """Ready-made texts that stand in for a stage's model."""

    load: Callable[[Files, Corpus], Mapping[str, str]]
    """Returns a text for each sample id that it covers."""
    sees_target: bool
    """Whoever wrote the texts had seen the target."""


def _fetch(download: Download, target: Path) -> None:
    import pooch
    from filelock import FileLock

    target.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    expected = download.checksum or ""
    with FileLock(target.parent / ".lock"):
        if target.exists():
            return
        say(f"Downloading {download.url}")
        name = f".{download.url.rpartition('/')[2]}"
        known = None if expected.startswith("git:") else download.checksum
        fetched = Path(pooch.retrieve(download.url, known, fname=name, path=target.parent))
        if expected.startswith("git:") and _git_blob_id(fetched) != expected.removeprefix("git:"):
            fetched.unlink()
            raise HarnessError("its git blob id does not match the known one; the file may have changed upstream")
        if download.member:
            fetched = _extract(fetched, download.member, target.with_name(f".{target.name}.part"))
        fetched.replace(target)


def _git_blob_id(path: Path) -> str:
    data = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _extract(archive: Path, member: str, target: Path) -> Path:
    if zipfile.is_zipfile(archive):
        target.write_bytes(zipfile.Path(archive, member).read_bytes())
    else:
        with tarfile.open(archive) as tar, target.open("wb") as out:
            inner = tar.extractfile(member)
            assert inner is not None
            shutil.copyfileobj(inner, out)
    return target
