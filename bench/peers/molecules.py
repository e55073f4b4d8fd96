"""The readers of molecules beside RDKit's. Both sides read a cached file with one thread."""

from __future__ import annotations

import ctypes
import gzip
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rdkit import Chem, RDConfig

from peers.harness import Comparison, Library, Settings, measure

NAMES = {
    "solubility.sdf": "SDF V2000, the solubility set",
    "v3000.sdf": "SDF V3000, the solubility set",
    "wehi.smi": "SMILES, 10,000 drug-like",
    "1A8O.pdb": "PDB, entry 1A8O",
}


def read_ours(library: Library, path: Path) -> tuple[int, int]:
    """The numbers of nodes and edges."""
    graphs, calls = ctypes.c_void_p(), library.library
    library.call("gvn_graphs_read", bytes(path), None, ctypes.byref(graphs))
    counts = calls.gvn_graphs_node_count(graphs), calls.gvn_graphs_edge_count(graphs)
    calls.gvn_graphs_release(graphs)
    return counts


def read_sdf(path: Path, sanitize: bool) -> list[Any]:
    return list(Chem.SDMolSupplier(str(path), sanitize=sanitize))


def read_smiles(path: Path, sanitize: bool) -> list[Any]:
    return [Chem.MolFromSmiles(line, sanitize=sanitize) for line in path.read_text().splitlines()]


def read_pdb(path: Path, sanitize: bool) -> list[Any]:
    return [Chem.MolFromPDBFile(str(path), sanitize=sanitize, removeHs=False)]


def inputs(data: Path, folder: Path) -> Iterator[tuple[Path, Callable[[Path, bool], list[Any]]]]:
    sdf, v3000, smiles = (folder / name for name in ("solubility.sdf", "v3000.sdf", "wehi.smi"))
    sdf.write_bytes(gzip.decompress((data / "solubility.train.sdf.gz").read_bytes()))
    yield sdf, read_sdf
    v3000.write_text("".join(Chem.MolToV3KMolBlock(m) + "$$$$\n" for m in read_sdf(sdf, True)))
    yield v3000, read_sdf
    table = Path(RDConfig.RDDataDir) / "Pains" / "test_data" / "wehi_mols.csv"
    smiles.write_text(table.read_text().replace('"', "").replace(",", " "))
    yield smiles, read_smiles
    yield data / "pdb" / "1A8O.pdb", read_pdb


def agrees(path: Path, counts: tuple[int, int], molecules: list[Any]) -> bool:
    if path.suffix == ".pdb":  # Its edges come from distances, and water is left out.
        residues = [atom.GetPDBResidueInfo().GetResidueName() for atom in molecules[0].GetAtoms()]
        return counts[0] == len(residues) - residues.count("HOH")
    heavy = [Chem.RemoveAllHs(molecule) for molecule in molecules]
    return counts == (sum(m.GetNumAtoms() for m in heavy), sum(m.GetNumBonds() for m in heavy))


def comparisons(settings: Settings) -> Iterator[Comparison]:
    if settings.device != "cpu":
        return
    library = Library(settings, 1)
    with tempfile.TemporaryDirectory() as folder:
        for path, read in inputs(settings.data / "molecules", Path(folder)):
            if settings.filter not in path.name:
                continue
            molecules = read(path, True)
            passed = agrees(path, read_ours(library, path), molecules)
            rate = partial(measure, units=len(molecules), repeats=settings.repeats)
            yield Comparison(
                NAMES[path.name],
                "cpu",
                1,
                "molecules",
                rate(partial(read_ours, library, path)),
                "RDKit, not sanitizing",
                rate(partial(read, path, False)),
                passed,
                {"sanitized, as rings and hydrogens need": str(rate(partial(read, path, True)))},
            )
