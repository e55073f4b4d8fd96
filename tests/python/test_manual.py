"""The code in the README and in docs/ runs, on made-up files with the names that it uses."""

import os
import re
import shlex
from pathlib import Path

import gravane
import numpy as np
import pytest
import samples

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    """Importing PyTorch takes longer than all the rest."""
    for page in PAGES:
        if code := "".join(blocks(page, language)):
            marks = [pytest.mark.slow] if "torch" in code or language == "sh" else []
            yield pytest.param(page, marks=marks, id=page.name)


def molecules(rng):
    for number in range(120):
        elements = ["C", *rng.choice(["H", "C", "N", "O"], rng.integers(2, 6))]
        places = rng.normal(0, 0.05, (len(elements), 3)) + np.outer(
            range(len(elements)), [1.3, 0, 0]
        )
        atoms = (f"{name} {x} {y} {z}\n" for name, (x, y, z) in zip(elements, places, strict=True))
        energy = -len(elements) + places[:, 1].std()
        yield f"{len(elements)}\nname=m{number} energy={energy}\n{''.join(atoms)}"


@pytest.fixture
def files(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    for name in ("molecules", "train", "test", "new", "pool", "candidates"):
        Path(f"{name}.xyz").write_text("".join(molecules(rng)))
    edges = samples.communities().T
    np.savetxt("edges.txt", edges, "%d")
    np.savetxt("edges.txt.gz", edges, "%d")
    Path("links.csv").write_text(*blocks(ROOT / "docs" / "getting-started.md", "csv"))
    np.savetxt("friends.csv", edges, "%d", ",", header="source,target", comments="")
    ratings = np.column_stack([edges, rng.integers(1, 6, len(edges))])
    np.savetxt("ratings.csv", ratings, "%d", ",", header="user,film,stars", comments="")
    np.save("field.npy", rng.random((3, 36, 36, 4)))
    np.save("samples.npy", rng.random((100, 4)))
    np.savetxt("flame.csv", rng.random((100, 4)), delimiter=",")
    Path("species.txt").write_text("T\nO2\nCH4\nCO\n")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("page", [*pages_with("python")])
def test_the_python_of_a_page_runs(page):
    code = "\n".join(blocks(page, "python"))
    for package in re.findall(r"^(?:from|import) ([\w.]+)", code, re.MULTILINE):
        pytest.importorskip(package.removeprefix("gravane.") if "torch" in package else package)
    exec(compile(code, page, "exec"), {"__name__": "manual"})


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("page", [*pages_with("sh")])
def test_the_commands_of_a_page_run(page):
    """One that needs a GPU or a public data set has at least had its options accepted."""
    text = "".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"^gravane (.*)", text, re.MULTILINE):
        words = shlex.split(line, comments=True)
        if words == ["check"]:
            words += ["--small", "--device", "cpu"]
        if words[0] == "bench" and "--compare" not in words:
            words += ["--up-to", "small", "--filter", "khatri"]
        try:
            gravane.command(*words)
        except RuntimeError as error:
            assert re.search(f"{os.strerror(2)}|is not available", str(error)), line


def test_the_manual_names_every_public_name():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in gravane.__all__ if not re.search(rf"\b{name}\b", manual)] == []
