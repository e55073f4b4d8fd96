"""Other packages' graphs and molecules, added to a set that nothing else can see yet."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gravane import _features, _native
from gravane._arrays import is_instance, is_sparse, to_host


class Recipe(NamedTuple):
    adjacency: str | None
    weight: str | None
    lists: Collection[str]


def _weights(graph: Any, edges: Sequence[Any], name: str | None) -> list[Any]:
    """The library keeps one edge of a pair, so parallel ones each get the weight of them all."""
    if not graph.is_multigraph():
        return [attributes.get(name, 1) for _, _, attributes in edges]
    return [
        sum(each.get(name, 1) for each in graph[one][other].values()) for one, other, _ in edges
    ]


def _add_networkx(target: _native.Handle, graphs: Sequence[Any], recipe: Recipe) -> None:
    edges = [list(graph.edges(data=True)) for graph in graphs]
    node_attributes = [list(graph.nodes.values()) for graph in graphs]
    node_features = _features.gather(node_attributes, "node", recipe.lists)
    edge_attributes = [[edge[2] for edge in listed] for listed in edges]
    edge_features = _features.gather(edge_attributes, "edge", recipe.lists)
    for place, graph in enumerate(graphs):
        numbers = {node: number for number, node in enumerate(graph)}
        ends = [numbers[end] for edge in edges[place] for end in edge[:2]]
        arrays = {
            "id": str(graph.name) or None,
            "node_count": len(numbers),
            "edges": np.array(ends, np.int32).reshape(-1, 2),
            "weights": _weights(graph, edges[place], recipe.weight),
            "node_features": node_features[place],
            "edge_features": edge_features[place],
        }
        _native.graphs_add(target, arrays)


def _add_bonds(target: _native.Handle, molecule: Any, name: str | None) -> None:
    # By index, which RDKit serves several times faster than its iterators.
    atoms = [molecule.GetAtomWithIdx(index) for index in range(molecule.GetNumAtoms())]
    bonds = [molecule.GetBondWithIdx(index) for index in range(molecule.GetNumBonds())]
    ends = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds]
    dative = sys.modules["rdkit.Chem.rdchem"].BondType.DATIVE
    orders = [0 if bond.GetBondType() == dative else bond.GetBondTypeAsDouble() for bond in bonds]
    drawing = {
        "id": name,
        "elements": np.array([atom.GetAtomicNum() for atom in atoms]),
        "charges": np.array([atom.GetFormalCharge() for atom in atoms]),
        "hydrogens": np.array([atom.GetTotalNumHs() for atom in atoms]),
        "bonds": np.array(ends, np.int32).reshape(-1, 2),
        "orders": np.array(orders),
    }
    _native.graphs_add_molecule(target, drawing)


def _add_rdkit(target: _native.Handle, molecules: Sequence[Any], recipe: Recipe) -> None:
    for molecule in molecules:
        name = (molecule.GetProp("_Name") or None) if molecule.HasProp("_Name") else None
        if recipe.adjacency is None:
            if molecule.NeedsUpdatePropertyCache():  # It was not sanitized.
                molecule = type(molecule)(molecule)
                molecule.UpdatePropertyCache(strict=False)
            _add_bonds(target, molecule, name)
        elif molecule.GetNumConformers() > 0 and molecule.GetConformer().Is3D():
            elements = [atom.GetAtomicNum() for atom in molecule.GetAtoms()]
            positions = molecule.GetConformer().GetPositions()
            _native.graphs_add_atoms(target, name, elements, positions, recipe.adjacency)
        else:
            place = _native.graphs_count(target) + 1
            raise ValueError(f"graph {place}: an adjacency rule needs a 3D conformer")


def _add_smiles(target: _native.Handle, lines: Sequence[Any], recipe: Recipe) -> None:
    if recipe.adjacency is not None:
        raise ValueError("an adjacency rule needs 3D positions, which SMILES do not have")
    for line in lines:
        smiles, *name = line.strip().split(maxsplit=1) or [""]
        _native.graphs_add_smiles(target, name[0] if name else None, smiles)


def _add_ase(target: _native.Handle, structures: Sequence[Any], recipe: Recipe) -> None:
    for atoms in structures:
        place = (None, atoms.numbers, atoms.positions)
        if atoms.pbc.any():
            periodic = {"axes": atoms.pbc.tolist()}
            _native.graphs_add_periodic(
                target, *place, atoms.cell.array, periodic, recipe.adjacency
            )
        else:
            _native.graphs_add_atoms(target, *place, recipe.adjacency)


def matrix_entries(matrix: Any) -> tuple[int, Any, Any]:
    """A square matrix's size, the (entries, 2) places that it stores, and their values."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, not of shape {matrix.shape}")
    if not is_sparse(matrix):
        return len(matrix), np.argwhere(matrix), matrix[matrix != 0]
    entries = matrix.tocoo(copy=False)
    return matrix.shape[0], np.stack((entries.row, entries.col)).T, entries.data


def _add_matrices(target: _native.Handle, matrices: Sequence[Any], recipe: Recipe) -> None:
    for matrix in matrices:
        # Repeated entries of a sparse matrix add up, as they do on the way to rows.
        summed = matrix.tocsr() if is_sparse(matrix) else to_host(matrix, "an adjacency matrix")
        size, edges, weights = matrix_entries(summed)
        _native.graphs_add(target, {"node_count": size, "edges": edges, "weights": weights})


def _named(features: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, **(values if isinstance(values, Mapping) else {"values": values})}
        for name, values in features.items()
    ]


def _add_arrays(target: _native.Handle, graphs: Sequence[Any], recipe: Recipe) -> None:
    for graph in graphs:
        features = {key: _named(graph.get(key, {})) for key in ("node_features", "edge_features")}
        _native.graphs_add(target, {**graph, **features})


def adder_for(item: object) -> Callable[[_native.Handle, Sequence[Any], Recipe], None] | None:
    if isinstance(item, str):
        return _add_smiles
    if is_instance(item, "networkx", "Graph"):
        return _add_networkx
    if is_instance(item, "rdkit.Chem.rdchem", "Mol"):
        return _add_rdkit
    if is_instance(item, "ase.atoms", "Atoms"):
        return _add_ase
    if is_sparse(item) or (isinstance(item, np.ndarray) and item.dtype.kind not in "OUT"):
        return _add_matrices
    return _add_arrays if isinstance(item, Mapping) else None
