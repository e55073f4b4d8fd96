"""The readers of molecules beside RDKit's. Both sides read a cached file with one thread."""

from __future__ import annotations

import gzip
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rdkit import Chem, RDConfig

from peers.harness import Comparison, Interface, Library, Settings, clock, measure
from peers.races import Work

NAMES = {
    "solubility.sdf": "SDF V2000, the solubility set",
    "v3000.sdf": "SDF V3000, the solubility set",
    "wehi.smi": "SMILES, 10,000 drug-like",
    "1A8O.pdb": "PDB, entry 1A8O",
}


def readers(settings: Settings, path: Path) -> dict[Interface, tuple[Work, Callable[[Any], Any]]]:
    """For each interface: what reads a set, and what gives a set's numbers of nodes and edges."""
    library = Library(settings, 1)

    def count(graphs: Any) -> tuple[int, ...]:
        return tuple(library.call(f"gvn_graphs_{part}_count", graphs) for part in ("node", "edge"))

    return {
        "C": (library.creator("gvn_graphs_read", path, None), count),
        "Python": (
            partial(settings.package().read_graphs, path),
            lambda graphs: (graphs.num_nodes, graphs.num_edges),
        ),
    }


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


def expected_counts(path: Path, molecules: list[Any]) -> tuple[int, ...]:
    if path.suffix == ".pdb":  # Its edges come from distances, and water is left out.
        residues = [atom.GetPDBResidueInfo().GetResidueName() for atom in molecules[0].GetAtoms()]
        return (len(residues) - residues.count("HOH"),)
    heavy = [Chem.RemoveAllHs(molecule) for molecule in molecules]
    return sum(m.GetNumAtoms() for m in heavy), sum(m.GetNumBonds() for m in heavy)


def compare(settings: Settings, path: Path, read: Callable[..., Any]) -> Iterator[Comparison]:
    seconds, molecules = clock(partial(read, path, True))
    notes: dict[str, object] = {"sanitized, as rings and hydrogens need": f"{seconds:.3g} s"}
    rate = partial(measure, units=len(molecules), repeats=settings.repeats)
    peer = "RDKit, not sanitizing", rate(partial(read, path, False))
    expected = expected_counts(path, molecules)
    for interface, (ours, count) in readers(settings, path).items():
        passed = count(ours())[: len(expected)] == expected
        common = (NAMES[path.name], "cpu", 1, "molecules")
        yield Comparison(*common, rate(ours), *peer, passed, notes, interface)


def comparisons(settings: Settings) -> Iterator[Comparison]:
    if settings.device != "cpu":
        return
    with tempfile.TemporaryDirectory() as folder:
        for path, read in inputs(settings.data / "molecules", Path(folder)):
            if settings.filter in path.name:
                yield from compare(settings, path, read)
