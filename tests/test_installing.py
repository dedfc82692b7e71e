"""The wheel holds all that the product needs, also outside the checkout."""

import sys
import zipfile

from tests.support.programs import ROOT, output_of


def test_the_wheel_has_every_tracked_file_of_the_package(tmp_path):
    output_of(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    tracked = output_of("git", "ls-files", "turnwatch", cwd=ROOT).split()
    assert set(tracked) - set(zipfile.ZipFile(wheel).namelist()) == set()
