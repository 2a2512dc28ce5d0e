import json
import pickle

import make_embodied
import numpy as np
import pytest
from support import run, spell, without_numpy_scalars
from verifying import details, findings

import cocopack


class Files:
    def __init__(self, folder):
        self.folder = folder
        self.infos, self.prompts = make_embodied.make(10, view_scale=0.02, each=3)
        self.scenes = self.infos["data_list"]
        self.source, self.vg, self.pack = (folder / n for n in ("infos.pkl", "vg.json", "a.cpk"))

    def build(self, protocol=4, **options):
        self.source.write_bytes(pickle.dumps(self.infos, protocol))
        self.vg.write_text(json.dumps(self.prompts))
        cocopack.build(self.source, self.pack, **options)
        return cocopack.open(self.pack)

    def side_files(self, row, in_tree=True):
        return make_embodied.occupancy_paths(self.folder, self.scenes[row]["sample_idx"], in_tree)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@pytest.mark.parametrize(("protocol", "in_tree"), [(2, True), (4, False), (5, True)])
def test_scenes_prompts_and_occupancy(protocol, in_tree, files):
    make_embodied.write_occupancy(files.folder, files.scenes, in_tree, protocol)
    pack = files.build(protocol, vg=files.vg, occupancy=files.folder)
    assert (pack.kind, len(pack), list(pack.meta)) == ("embodiedscan", 10, ["metainfo"])
    assert spell(pack.load()) == spell(without_numpy_scalars(files.infos))
    assert spell(pack[4]) == spell(without_numpy_scalars(files.scenes[4]))
    assert spell(list(pack.table("prompts"))) == spell(files.prompts)

    mask_bytes = 0
    for row, scene in enumerate(files.scenes):
        voxels, masks = pack.table("occupancy")[row], pack.table("visibility")[row]
        if scene["sample_idx"].startswith("arkitscenes"):
            assert (voxels, masks) == (None, None)
            continue
        voxel_path, mask_path = files.side_files(row, in_tree)
        assert spell([voxels, masks]) == spell(
            [np.load(voxel_path), pickle.loads(mask_path.read_bytes())]
        )
        mask_bytes += 25_600 * len(masks)
    voxel_bytes = sum(v.nbytes for v in pack.table("occupancy") if v is not None)
    assert files.pack.stat().st_size < voxel_bytes + mask_bytes / 8 + 150_000
    assert list(findings(files.pack)) == ["dropped-prompt"]


def test_targets(files):
    first = files.prompts[2]
    files.scenes.append(dict(files.scenes[9]))  # of two scenes with one id, the last counts
    files.prompts += [{**first, "scan_id": "scene0001_00"}, {**first, "target_id": "7"}]
    targets = list(files.build(vg=files.vg).table("targets"))
    everything = list(range(len(files.scenes[1]["instances"])))
    assert [(t["scene"], t["instances"]) for t in targets[:7] + targets[-2:]] == [
        *[(6, None), (1, None), (1, [2, 0]), (1, []), (1, everything), (1, [1]), (4, [2])],
        *[(None, None), (1, None)],
    ]
    for prompt, target in list(zip(files.prompts, targets))[7:-2]:
        scene, (position,) = files.scenes[target["scene"]], target["instances"]
        assert (scene["sample_idx"], target["scene"] != 9) == (prompt["scan_id"], True)
        assert scene["instances"][position]["bbox_id"] == prompt["target_id"]

    found = findings(files.pack)
    assert details(found["unknown-scan"]) == ['scan_id is "scene0001_00"']
    paths = [example["path"] for example in found["dropped-prompt"]["examples"]]
    assert paths == ["prompts[0]", "prompts[1]"]
    assert details(found["bad-target"]) == ['target_id is "7"']


def test_a_lone_prompt(files):
    files.prompts = files.prompts[2]
    assert list(files.build(vg=files.vg).table("prompts")) == [files.prompts]


def test_verify_finds_what_breaks_the_dataset_class(files):
    make_embodied.write_occupancy(files.folder, files.scenes, in_tree=True)
    views = [scene["images"] for scene in files.scenes]
    views[1][1]["cam2global"][:3, :3] = [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]]
    views[2][0]["cam2global"][0, 3] = -np.inf
    files.scenes[3]["axis_align_matrix"] = np.eye(3)
    files.scenes[4]["axis_align_matrix"] = np.eye(4).tolist()
    views[6][0]["cam2global"][:3, 3] = 5e6  # far from the origin, and sound
    views[7][1]["visible_instance_ids"] = np.array([0, len(files.scenes[7]["instances"])])
    views[8].append(views[8][0])
    files.build(occupancy=files.folder)

    found = findings(files.pack)
    assert list(found) == ["bad-pose", "bad-visible-instance", "too-few-masks"]
    assert details(found["bad-pose"]) == [
        "images[1].cam2global is singular",
        "images[0].cam2global is not finite",
        "axis_align_matrix is no 4 x 4 matrix: [[1.0,0.0,0.0],[0.0,1.0,0.0],[0.0,0.0,1.0]]",
    ]
    for code, row in (("bad-visible-instance", 7), ("too-few-masks", 8)):
        (example,) = found[code]["examples"]
        assert (example["path"], example["id"]) == (
            f"data_list[{row}]",
            files.scenes[row]["sample_idx"],
        )


@pytest.mark.parametrize("positions", [np.array([]), [1.0], None])
def test_positions_that_numpy_cannot_index_with(positions, files):
    view = files.scenes[1]["images"][1]
    view["visible_instance_ids"] = positions
    if positions is None:
        del view["visible_instance_ids"]
    files.build()
    assert list(findings(files.pack)) == ["bad-visible-instance"]


def test_every_bad_side_file_is_named(files):
    make_embodied.write_occupancy(files.folder, files.scenes, in_tree=True)
    missing, cut_voxels, cut_masks = (
        files.side_files(0)[0],
        files.side_files(2)[0],
        files.side_files(3)[1],
    )
    missing.unlink()
    for path in (cut_voxels, cut_masks):
        path.write_bytes(path.read_bytes()[:-100])
    files.scenes[4]["sample_idx"] = "scannet/../../elsewhere"
    with pytest.raises(cocopack.BuildError, match=r"^5 problems") as refusal:
        files.build(occupancy=files.folder)
    for name in (missing, cut_voxels, cut_masks, "elsewhere"):
        assert str(name) in str(refusal.value)


@pytest.mark.parametrize(
    "voxels", [np.zeros((0, 4), "u1"), np.arange(12, dtype=">i2").reshape(4, 3).T]
)
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_files(voxels, version, files):
    make_embodied.write_occupancy(files.folder, files.scenes, in_tree=True)
    with files.side_files(0)[0].open("wb") as file:
        np.lib.format.write_array(file, voxels, version)
    assert spell(files.build(occupancy=files.folder).table("occupancy")[0]) == spell(voxels)


def test_stale_side_files(files):
    make_embodied.write_occupancy(files.folder, files.scenes, in_tree=True)
    files.build(vg=files.vg, occupancy=files.folder)
    flags = "--source", files.source, "--vg", files.vg, "--occupancy", files.folder
    assert "stale" not in findings(files.pack, *flags)
    files.vg.write_text("[]")
    np.save(files.side_files(0)[0], np.zeros((1, 4), int))
    assert [line.split()[0] for line in details(findings(files.pack, *flags)["stale"])] == [
        "--vg",
        "--occupancy",
    ]
    assert findings(files.pack, *flags[:2])["stale"]["count"] == 2
    assert run("verify", files.pack, *flags[2:]).returncode == 2


def test_other_pickles_are_records(files):
    del files.scenes[3]["images"]
    assert files.build().kind == "records"
    assert b"not EmbodiedScan: data_list[3] lacks" in run("build", files.source).stderr
    with pytest.raises(cocopack.BuildError, match=r"it is not EmbodiedScan: data_list\[3\]"):
        files.build(vg=files.vg)
