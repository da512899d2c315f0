"""Folders of PNG masks."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hitrate

_random = np.random.default_rng(0)
SIZES = {"10": (7, 5), "9": (1, 1), "b": (30, 40), "a.x": (7, 5)}
LABELS = {stem: _random.choice(np.uint8([0, 1, 2, 255]), size) for stem, size in SIZES.items()}
PREDICTED = {stem: _random.integers(3, size=size, dtype=np.uint8) for stem, size in SIZES.items()}
LINE = "score labels predicted/ --ignore-class 255"


@pytest.fixture(autouse=True)
def _folders(_in_empty_folder):
    Path("labels/city").mkdir(parents=True)
    Path("predicted").mkdir()
    Path("predicted/notes.txt").touch()
    Path("predicted/._b.png").touch()
    for stem in SIZES:
        coloured = Image.fromarray(LABELS[stem])
        coloured.putpalette(_random.integers(256, size=768, dtype=np.uint8).tobytes())
        coloured.save(f"labels/{'city/' * (stem == '9')}{stem}.png")
        Image.fromarray(PREDICTED[stem].astype(np.uint16)).save(f"predicted/{stem}.PNG")


def test_masks_pair_by_stem_whatever_their_size_and_kind(command):
    masks = [list(each.values()) for each in (LABELS, PREDICTED)]
    expected = hitrate.evaluate(*masks, ignore_class=255, by=list(SIZES), confusion=True)
    assert command.json(f"{LINE} --by file --confusion") == expected.to_dict()
    labels, predicted = hitrate.open("labels"), hitrate.open("predicted/*.PNG")
    assert labels.stems == ["9", "10", "a.x", "b"]
    assert hitrate.accuracy(labels, predicted, ignore_class=255) == expected.accuracy
    assert hitrate.Accuracy(ignore_class=255)(labels, predicted) == expected.accuracy
    found = command.json("compare labels predicted labels --ignore-class 255")
    assert (found["accuracy_a"], found["accuracy_b"]) == (expected.accuracy, 1)
    assert command(f"{LINE} --misses misses.csv").status == 0
    assert Path("misses.csv").read_text().splitlines()[-1].endswith(",b")


@pytest.mark.parametrize(("bits", "row"), [(1, 0b0110_0000), (2, 0b00_01_11_10), (4, 0x2F)])
def test_greys_of_few_bits_keep_their_ids(bits, row):
    ids = [row >> shift & (1 << bits) - 1 for shift in range(8 - bits, -1, -bits)]
    header = struct.pack(">IIBBBBB", len(ids), 1, bits, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(bytes([0, row])), b"IEND")
    body = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    Path("few.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    assert hitrate.accuracy([np.array([ids])], hitrate.open("few.png")) == 1


@pytest.mark.parametrize(
    ("spoil", "mentions"),
    [
        (Path.unlink, ["labels has masks without a partner in predicted/: 'b'"]),
        (lambda path: path.rename("predicted/c.png"), ["without a partner"]),
        (lambda path: Image.new("L", (2, 2)).save("predicted/d.png"), ["predicted/ has", "'d'"]),
        (lambda path: Image.new("L", (2, 2)).save("labels/9.png"), ["2 masks named '9'"]),
        (lambda path: Image.new("RGB", (40, 30)).save(path), ["b.PNG is an RGB image"]),
        (lambda path: Image.new("L", (30, 40)).save(path), ["In 'b'", "(30, 40)", "(40, 30)"]),
        (lambda path: Image.new("L", (40, 30)).save(path, "JPEG"), ["b.PNG", "no PNG"]),
        (lambda path: path.write_bytes(path.read_bytes()[:90]), ["b.PNG", "truncated"]),
    ],
)
def test_refusals(command, spoil, mentions):
    spoil(Path("predicted/b.PNG"))
    command.refuses(LINE, *mentions)


def test_a_bad_pixel_is_found_in_its_file(command):
    at = tuple(np.argwhere(LABELS["10"] == 255)[0].tolist())
    Path("labels/city/9.png").unlink()
    Path("predicted/9.PNG").unlink()
    command.refuses("score labels predicted --classes 0..2", f"10.png has 255 at row {at}")
    np.save("sites.npy", np.arange(3))
    command.refuses(f"{LINE} --by sites.npy", "sites.npy cannot be paired")
