"""Training on a user's own classes, and the model files that it makes."""

import json
import zipfile

import numpy as np
import pytest
import torch
from support import AXPY, ROOT, build, dwarflens, need, normalised, scan

from lsp_server.classify import astnn
from lsp_server.classify.encoding import encode
from lsp_server.classify.location import ModelError, model_stamp, read_header
from lsp_server.classify.model import load_model
from lsp_server.classify.pattern import LABELS
from lsp_server.classify.trees import statement_trees
from lsp_server.normalize.facts import VERSION
from lsp_server.training.manifest import read_manifest
from lsp_server.training.network import EMBEDDING, Network

BODIES = {
    "hashing": "h = (h << {n}) ^ (h >> 3) ^ (unsigned) x[i];",
    "smoothing": "y[i] = {n}.5 * x[i - 1] + x[i] + x[i + {n}];",
}


def function(body, n):
    return (
        "unsigned f(int n, const double *x, double *y) { unsigned h = SEED;\n"
        f"for (int i = 1; i < n; i++) {body.format(n=n)}\nreturn h; }}\n"
    )


def test_served_inference_equals_torchs(tmp_path):
    found = normalised(
        build(
            tmp_path,
            "pressure.c",
            (ROOT / "examples/src/pressure.c").read_text(),
            f"-O2 -I{ROOT}/examples/src",
        )
    )
    trees = [statement_trees(result.code) for result in found.values()]
    tokens = {
        t: n for n, t in enumerate({t: 0 for each in trees for tree in each for t in tree.tokens})
    }
    batch = [encode(each, {"a": 1.5, "b": len(each)}, tokens, ["a", "b", "c"]) for each in trees]
    torch.manual_seed(0)
    embeddings = (
        np.random.default_rng(0).normal(0, 0.3, (len(tokens), EMBEDDING)).astype(np.float32)
    )
    network = Network(embeddings, 3, 5).eval()
    served = np.stack([astnn.Networks([network.export()]).run(encoded)[0] for encoded in batch])
    np.testing.assert_allclose(served, network(batch).detach().numpy(), atol=1e-4)


def test_switches_nested_deeper_than_the_printer_indents_give_trees(tmp_path):
    cases = "".join(f"case {n}: y[{n}] = x[{n}] * {n}.5; break;" for n in range(1, 7))
    body = "y[0] = 1;"
    for depth in range(12):
        body = f"switch (k[{depth}]) {{ {cases} case 0: y[{depth + 7}] = 2; {body} }}"
    source = f"void f(const int *k, const double *x, double *y) {{ {body} }}"
    code = normalised(build(tmp_path, "deep.c", source, "-O0"))["f"].code
    assert "case 0: { }" in code
    assert sum(tree.tokens[0] == "switch" for tree in statement_trees(code)) == 12


def test_a_users_classes_train_evaluate_and_load_through_the_setting(tmp_path):
    need("gcc")
    for label, body in BODIES.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        for n in range(1, 11):
            (tmp_path / "data" / label / f"{n}.c").write_text(function(body, n))
    (tmp_path / "data/hashing/broken.c").write_text("oops")
    flags = "--flags=-O1 -DSEED=7"
    trained = dwarflens("train", "data", flags, "--epochs", "3", "-o", "own.npz", cwd=tmp_path)
    assert trained.returncode == 0, trained.stderr
    assert "broken.c: it does not compile" in trained.stderr
    scores = dwarflens(
        "evaluate",
        "data",
        flags,
        "--model",
        "own.npz",
        "--format",
        "json",
        "--confusion",
        "c.png",
        cwd=tmp_path,
    )
    assert json.loads(scores.stdout)["all"]["functions"] == 20
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "dwarflens.toml").write_text('model = "own.npz"\n')
    for label, body in BODIES.items():
        built = build(tmp_path, "new.c", function(body, 13), "-g -O2 -DSEED=1")
        assert scan(built)[0]["f"]["pattern"]["label"] == label


def test_too_little_data_is_explained(tmp_path):
    for label in BODIES:
        (tmp_path / label).mkdir()
        build(tmp_path / label, "axpy.c", AXPY).with_suffix(".c").unlink()
    done = dwarflens("train", tmp_path, cwd=tmp_path)
    assert (done.returncode, "`hashing` needs at least 3" in done.stderr) == (2, True)


def altered_model(path, replace):
    with zipfile.ZipFile(model_stamp(None).path) as shipped, zipfile.ZipFile(path, "w") as copy:
        for name in shipped.namelist():
            copy.writestr(name, replace(name, shipped.read(name)))
    return path


def with_header(**changes):
    return lambda name, data: (
        json.dumps(json.loads(data) | changes) if name == "header.json" else data
    )


def test_a_model_of_another_normaliser_loads_with_a_warning(tmp_path):
    model = altered_model(tmp_path / "old.npz", with_header(normaliser=VERSION - 1))
    functions, (problem,) = scan(build(tmp_path, "axpy.c", AXPY), "--model", model)
    assert functions["axpy"]["pattern"]["label"] == "map_reduce"
    assert "train it again" in problem["message"]


def test_a_newer_format_and_a_pickle_are_refused(tmp_path):
    with pytest.raises(ModelError, match="has format 99"):
        model_stamp(str(altered_model(tmp_path / "new.npz", with_header(format=99))))
    np.save(tmp_path / "objects.npy", np.array([{}], dtype=object), allow_pickle=True)
    pickled = (tmp_path / "objects.npy").read_bytes()
    model = altered_model(
        tmp_path / "bad.npz", lambda name, data: pickled if name == "bias.npy" else data
    )
    with pytest.raises(ModelError, match="is damaged"):
        load_model(model_stamp(str(model)))


def test_the_shipped_model_has_every_label_and_fits_this_normaliser():
    header = read_header(model_stamp(None))
    assert (set(header["labels"]), header["normaliser"]) == (set(LABELS), VERSION)


def test_no_project_is_on_two_sides_of_the_split():
    sides = {}
    for entry in read_manifest(ROOT / "models/corpus.tsv"):
        assert entry.label in LABELS
        sides.setdefault(entry.package, set()).add(entry.split.replace("survey", "test"))
    assert {len(found) for found in sides.values()} == {1}
    assert set(sides) == {path.stem for path in (ROOT / "models/packages").glob("*.toml")}
