import io
import sys
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import hitrate

pytestmark = pytest.mark.usefixtures("small_blocks")


def figures(*arguments, **options):
    return hitrate.evaluate(*arguments, k=(1, 2), confusion=True, **options).to_dict()


def save(suffix, array, stem="scores"):
    """The source that names `array`, saved beside another where the format holds several."""
    if suffix == "npy":
        np.save(f"{stem}.npy", array)
        return f"{stem}.npy"
    if suffix == "safetensors":
        save_file({"a": np.ones(3), "x": array}, f"{stem}.safetensors")
        return f"{stem}.safetensors:x"
    (np.savez if suffix == "npz" else np.savez_compressed)(f"{stem}.npz", a=np.ones(3), x=array)
    return f"{stem}.npz:x"


@pytest.mark.parametrize("suffix", ["npy", "npz", "compressed"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", "<f2"])
def test_either_order_and_byte_order(run, suffix, order, dtype):
    labels, scores = run[0], run[1].astype(dtype, order=order)
    assert figures(labels, hitrate.open(save(suffix, scores))) == figures(labels, scores)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int8])
def test_safetensors(run, dtype):
    labels, scores = run[0], (run[1] * 9).astype(dtype)
    assert figures(labels, hitrate.open(save("safetensors", scores))) == figures(labels, scores)


@pytest.mark.parametrize("suffix", ["npy", "compressed", "safetensors"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_any_class_axis(run, suffix, axis):
    labels = run[0].reshape(3, 20)
    scores = np.moveaxis(run[1].reshape(3, 20, 4), 2, axis).copy()
    source = hitrate.open(save(suffix, scores))
    assert figures(labels, source, axis=axis) == figures(labels, scores, axis=axis)


@pytest.mark.parametrize("suffix", ["npy", "compressed", "safetensors"])
def test_shards_in_natural_order_that_differ_from_the_labels(run, suffix):
    labels, scores = run
    for number, part in zip([1, 2, 3, 10], np.split(scores, [5, 5, 33]), strict=True):
        source = save(suffix, part, f"scores-{number}").replace(f"-{number}", "-*")
    for number, part in enumerate(np.split(labels, 12)):
        np.savetxt(f"labels-{number}.txt", part, "%d")
    assert figures(hitrate.open("labels-*.txt"), hitrate.open(source)) == figures(labels, scores)
    np.testing.assert_array_equal(hitrate.open(source)[3:40, 1:3], scores[3:40, 1:3])


def test_a_source_is_a_lazy_array(run):
    source = hitrate.open(Path(save("npy", run[1])))
    assert (source.shape, source.dtype) == ((60, 4), np.float32)
    np.testing.assert_array_equal(source[-5:], run[1][-5:])
    np.testing.assert_array_equal(np.asarray(source), run[1])
    with pytest.raises(IndexError, match="slices"):
        source[::2]


def test_paths_may_hold_brackets_and_names_colons(run):
    np.savez("run[1].npz", **{"logits:0": run[1]})
    assert hitrate.open("run[1].npz:logits:0").shape == hitrate.open("run[1].npz").shape == (60, 4)


def test_text_labels(run):
    classes = ["a", "b", "c", "d"]
    source = hitrate.open(save("compressed", np.array(classes)[run[0]]))
    assert figures(source, run[1], classes=classes) == figures(*run, classes=classes)


def test_a_bad_value_is_placed_in_its_shard(run, command):
    labels = run[0].copy()
    labels[41] = 9
    np.save("labels-0.npy", labels[:30])
    np.save("labels-1.npy", labels[30:])
    line = f"score labels-*.npy {save('npy', run[1])}"
    command.refuses(line, "labels-1.npy has 9 at row 11", "--ignore-class")


@pytest.mark.parametrize("suffix", ["npy", "npz", "compressed", "safetensors"])
@pytest.mark.parametrize("kept", [0, 5, 40, -9])
def test_a_file_cut_short(run, command, suffix, kept):
    np.save("labels.npy", run[0])
    source = save(suffix, run[1])
    path = Path(source.partition(":")[0])
    path.write_bytes(path.read_bytes()[:kept])
    command.refuses(f"score labels.npy {source}", path.name)


@pytest.mark.parametrize("suffix", ["npz", "compressed"])
def test_a_flipped_bit_in_an_archive(command, suffix):
    np.save("labels.npy", np.zeros(3000, int))
    source = save(suffix, np.random.default_rng(0).random((3000, 2)))
    data = bytearray(Path("scores.npz").read_bytes())
    data[len(data) // 2] ^= 1
    Path("scores.npz").write_bytes(data)
    command.refuses(f"score labels.npy {source}", "scores.npz:x is damaged")


def test_a_header_that_claims_terabytes(command):
    header = io.BytesIO()
    claim = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 1000)}
    np.lib.format.write_array_header_1_0(header, claim)
    Path("huge.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.write("huge.npy")
    for name in ("huge.npy", "huge.npz"):
        command.refuses(f"score {name} {name}", name, "4,000,000,000,000 bytes")


def test_arrays_appended_to_one_file_are_not_dropped(run, command):
    with Path("twice.npy").open("wb") as file:
        np.save(file, run[0])
        np.save(file, run[0])
    command.refuses("score twice.npy twice.npy", "data beyond its array")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_nothing_is_unpickled(command, suffix):
    source = save(suffix, np.array([Trap()]))
    command.refuses(f"score {source} {source}", "pickled", "astype")
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    ("source", "mentions"),
    [
        ("run.pkl", ["pickle", "numpy.save"]),
        ("run.pt", ["pickle", "save_file"]),
        ("run.h5", ["hitrate.evaluate"]),
        ("none-*.npy", ["No file matches none-*.npy"]),
        (".", ["folder"]),
        ("scores.npz", ["holds 2 arrays", "'a', 'x'"]),
        ("scores.npz:logits", ["no array 'logits'", "'a', 'x'"]),
        ("labels.npy:x", ["Leave out :x"]),
        ("short.npy", ["labels.npy", "short.npy", "(60,)", "(59, 4)"]),
        ("[ls]*.npy", ["short.npy is float32 of shape (59, 4)", "Shards"]),
        ("s*", ["several formats"]),
    ],
)
def test_bad_sources(run, command, source, mentions):
    for name in ("run.pkl", "run.pt", "run.h5"):
        Path(name).write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(range(256)))
    np.save("labels.npy", run[0])
    np.save("short.npy", run[1][1:])
    save("npz", run[1])
    command.refuses(f"score labels.npy {source}", *mentions)


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("a.safetensors", "safetensors", "safetensors"), ("a.csv", "pyarrow", "tables")],
)
def test_a_missing_library_gives_the_install_command(command, monkeypatch, name, module, extra):
    Path(name).touch()
    monkeypatch.setitem(sys.modules, module, None)
    command.refuses(f"score {name} {name}", f"pip install 'hitrate[{extra}]'")
