"""Graphs from NetworkX, SciPy, RDKit and ASE give what they give from arrays or files."""

import gravane
import numpy as np
import pytest
import samples
from numpy.testing import assert_allclose

RINGS = samples.rings(4)
SMILES = [
    "Oc1ccccc1Cl",
    "C[N+](=O)[O-]",
    "c1cc[nH]c1",
    "CC(=O)[O-].[Na+]",
    "[CH3]",
    "CS(=O)(=O)N",
    "[H][H]",
]
kernel = gravane.GraphKernel()


@pytest.fixture
def nx():
    return pytest.importorskip("networkx")


@pytest.fixture
def chem():
    return pytest.importorskip("rdkit.Chem")


def to_networkx(nx, ring, names):
    graph = nx.Graph()
    for node, label in reversed(list(enumerate(ring["node_features"]["label"]))):
        graph.add_node(f"n{node}", label=names[label], note={"unusable": None})
    edges = zip(ring["edges"], ring["weights"], ring["edge_features"]["label"], strict=True)
    for (one, other), weight, label in edges:
        graph.add_edge(f"n{one}", f"n{other}", weight=weight, label=names[label])
    return graph


@pytest.mark.parametrize("names", [(0, 1, 2), ("C", "N", "O"), (2**40, 2**40 + 1, "x")])
def test_networkx_labels_and_weights_count_alike_in_separate_calls(nx, names):
    graphs = [to_networkx(nx, ring, names) for ring in RINGS]
    rows, columns = gravane.Graphs(graphs[:1]), gravane.Graphs(graphs[::-1])
    assert_allclose(kernel(rows, columns), kernel(RINGS[:1], RINGS[::-1]), rtol=1e-5)
    assert set(gravane.Graphs(graphs, weight=None).structure.weights) == {1}
    del graphs[1].nodes["n0"]["label"]
    with pytest.raises(ValueError, match="no label"):
        kernel(graphs)


def test_networkx_attributes_become_vectors_and_lists(nx):
    path, point = nx.path_graph(2), nx.empty_graph(1)
    nx.set_node_attributes(path, {0: [1, 2], 1: [3]}, "rings")
    nx.set_node_attributes(path, {0: np.zeros(2), 1: (3, 4)}, "place")
    point.nodes[0].update(rings=[3, 1], place=[0, 0])
    similar = gravane.GraphKernel("convolution(delta(rings, 0)) * square_exponential(place, 5)")
    nodal = similar([path], [point], nodal=True)
    assert_allclose(nodal.ravel(), [1 / 4, np.exp(-0.5) / 2], rtol=1e-5)


def test_adjacency_matrices_keep_their_weights(nx):
    sparse = pytest.importorskip("scipy.sparse")
    graphs = [to_networkx(nx, ring, (0, 0, 0)) for ring in RINGS]
    by_degree = gravane.GraphKernel("delta(degree, 0.5)")
    dense = [nx.to_numpy_array(graph) for graph in graphs]
    for matrices in (dense, [sparse.coo_array(matrix) for matrix in dense]):
        assert_allclose(by_degree(matrices), by_degree(graphs), rtol=1e-5)


def test_smiles_in_a_list_are_those_of_a_file(tmp_path):
    (tmp_path / "all.smi").write_text("\n".join(SMILES))
    for listed in (SMILES, np.array(SMILES)):
        assert_allclose(kernel(listed), kernel(tmp_path / "all.smi"))
    assert gravane.Graphs(["C", " CO wood spirit\n"]).ids == ["1", "wood spirit"]
    with pytest.raises(ValueError, match=r"graph 2: .*branch is still open"):
        kernel(["C", "C(C"])
    with pytest.raises(ValueError, match="3D positions"):
        gravane.Graphs(["C"], adjacency="tent")
    with pytest.raises(TypeError, match="not one str"):
        gravane.Graphs("CO")


def test_the_parallel_edges_of_a_multigraph_add_up(nx):
    graph = nx.MultiGraph([(0, 1), (1, 0, {"weight": 2}), (1, 2)])
    assert gravane.Graphs([graph]).structure.weights.tolist() == [3, 1]


def test_two_tuples_are_not_taken_for_sources_and_targets():
    with pytest.raises(ValueError, match="two pairs"):
        gravane.Graph([(0, 1), (2, 3)])


def test_an_rdkit_molecule_has_one_value_however_it_is_drawn(chem, tmp_path):
    (tmp_path / "all.smi").write_text("\n".join(SMILES))
    expected = kernel(tmp_path / "all.smi")
    molecules = [chem.MolFromSmiles(smiles) for smiles in SMILES]
    kekulized = [chem.Mol(molecule) for molecule in molecules]
    for molecule in kekulized:
        chem.Kekulize(molecule, clearAromaticFlags=True)
    raw = [chem.MolFromSmiles(smiles, sanitize=False) for smiles in SMILES]
    for drawn in (molecules, kekulized, raw, map(chem.AddHs, molecules)):
        assert_allclose(kernel(drawn, tmp_path / "all.smi"), expected, rtol=1e-5)
    with pytest.raises(ValueError, match="3D conformer"):
        gravane.Graphs(molecules, adjacency="tent")


def test_rdkit_reads_an_sdf_file_as_the_library_does(chem, shared):
    path = shared / "data/molecules/solubility.test.sdf"
    ours, theirs = gravane.read_graphs(path), gravane.Graphs(chem.SDMolSupplier(str(path)))
    assert ours.ids == theirs.ids
    assert_allclose(kernel.diag(theirs), kernel.diag(ours), rtol=1e-5)


def test_an_rdkit_conformer_is_atoms_in_space(chem, tmp_path):
    molecule = chem.AddHs(chem.MolFromSmiles("CCO"))
    pytest.importorskip("rdkit.Chem.AllChem").EmbedMolecule(molecule, randomSeed=1)
    chem.MolToXYZFile(molecule, str(tmp_path / "one.xyz"))
    from_file = gravane.read_graphs(tmp_path / "one.xyz")
    assert_allclose(kernel([molecule], from_file), kernel(from_file), rtol=1e-4)


@pytest.mark.parametrize("adjacency", [None, "tent"])
def test_ase_atoms_match_their_file(adjacency, tmp_path):
    build, io = pytest.importorskip("ase.build"), pytest.importorskip("ase.io")
    crystal, slab = build.bulk("NaCl", "rocksalt", 5.6), build.graphene(vacuum=1.5)
    structures = [build.molecule("H2O"), build.molecule("C6H6"), crystal, slab]
    io.write(tmp_path / "all.xyz", structures)
    joined = gravane.GraphKernel(adjacency=adjacency)
    assert_allclose(joined(structures), joined(tmp_path / "all.xyz"), rtol=1e-5)
