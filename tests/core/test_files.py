import hashlib
import http.server
import threading
import zipfile
from pathlib import Path

import pytest

from harness import Download, Files, HarnessError


@pytest.fixture
def url(write):
    write("served/a.txt", "hello\n")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    Path("no-data").mkdir()
    yield f"http://127.0.0.1:{server.server_port}/served"
    server.shutdown()


@pytest.mark.parametrize(
    "checksum", [hashlib.sha256(b"hello\n").hexdigest(), "git:ce013625030ba8dba906f756967f9e9ca394464a"]
)
def test_a_download_is_checked_and_then_needs_no_network(url, write, checksum):
    download = Download("c/a.txt", f"{url}/a.txt", checksum)
    write("served/a.txt", "hellO\n")
    with pytest.raises(HarnessError, match=r"(?s)does not match.*Fetch http.*save it as .*c/a.txt"):
        Files().locate(download)
    write("served/a.txt", "hello\n")
    Files().locate(download)
    Path("served/a.txt").unlink()
    assert Files().locate(download).read_text() == "hello\n"


def test_a_member_is_taken_out_of_an_archive(url):
    with zipfile.ZipFile("served/all.zip", "w") as archive:
        archive.writestr("inner/b.txt", "inside")
    assert Files().locate(Download("c/b.txt", f"{url}/all.zip", None, "inner/b.txt")).read_text() == "inside"


def test_a_file_in_the_data_folder_is_used_as_it_is_and_hashed(url, write):
    write("data/c/a.txt", "mine")
    files = Files("data")
    with files.reading(Download("c/a.txt", f"{url}/a.txt", "0" * 64)) as path:
        assert path.read_text() == "mine"
    assert files.hashes == {"c/a.txt": hashlib.sha256(b"mine").hexdigest()}
