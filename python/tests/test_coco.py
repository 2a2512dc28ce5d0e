"""cocopack.COCO, with pycocotools as the judge."""

import copy
import json
import pickle
import random
import subprocess
import sys

import numpy as np
import pycocotools.coco
import pytest
from sample_data import make_coco, make_results
from support import CORPUS, TESTDATA, build, spell

import cocopack
from cocopack._reader.items import Items

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


def tangled(seed):
    """Return a dataset whose ids repeat, are of mixed types, and may name nothing."""
    rng, dataset = random.Random(seed), make_coco(seed, images=25)
    pool = [*range(12), 3.0, 2.5, "a", "bc", 2**70, None, True] if seed % 2 else range(40)
    for name, key, share in [
        ("images", "id", 0.5),
        ("annotations", "id", 0.5 * (seed % 3 > 0)),
        ("annotations", "image_id", 0.4),
        ("annotations", "category_id", 0.2),
        ("categories", "id", 0.3),
    ]:
        for record in dataset[name]:
            record[key] = rng.choice(pool) if rng.random() < share else record[key]
    if seed % 4 == 0:
        del dataset["annotations"][3]["area"], dataset["annotations"][5]["iscrowd"]
    if seed % 5 == 0:
        del dataset[rng.choice(["categories", "annotations", "info"])]
    return dataset


def outcome(call, *arguments, **keywords):
    try:
        return spell(call(*arguments, **keywords))
    except (KeyError, TypeError, AssertionError) as error:
        return type(error)


def check_dicts(ours, theirs):
    assert list(ours.dataset) == list(theirs.dataset)
    for key, value in theirs.dataset.items():
        lazy = key in ("images", "annotations")
        assert spell(list(ours.dataset[key]) if lazy else ours.dataset[key]) == spell(value)
    for name in ("imgs", "anns", "cats", "imgToAnns", "catToImgs"):
        mine, expected = getattr(ours, name), getattr(theirs, name)
        assert (len(mine), bool(mine)) == (len(expected), bool(expected))
        assert spell(list(mine)) == spell(list(expected))
        assert spell(list(mine.values())) == spell(list(expected.values()))
        for key in [*list(expected)[:50], -99, "missing", (1, 2)]:
            assert (key in mine) == (key in expected)
            assert spell(mine.get(key)) == spell(expected.get(key))


def check_queries(ours, theirs, seed):
    rng = random.Random(seed)

    def some(known):
        pool = [*known, -99]
        count = rng.choice([0, 0, 1, 1, 2, 5])
        chosen = [rng.choice(pool) for _ in range(count)]
        forms = [chosen, chosen, tuple(chosen), rng.choice(pool)]
        if all(type(i) is int and i < 2**63 for i in pool):
            forms += [np.array(chosen, int), np.int64(rng.choice(pool)), set(chosen)]
        return rng.choice(forms)

    categories = theirs.dataset.get("categories", [])
    names, groups = ([c[k] for c in categories if k in c] for k in ("name", "supercategory"))
    images = [*theirs.imgs, *theirs.imgToAnns]
    labels, annotations = [*theirs.cats, *theirs.catToImgs], list(theirs.anns)
    for _ in range(60):
        area, crowd = (
            rng.choice([[], [], [0, 1024], [900.5, 1e9]]),
            rng.choice([None, None, 0, True]),
        )
        for name, arguments in [
            ("getAnnIds", (some(images), some(labels), area, crowd)),
            ("getCatIds", (some(names), some(groups), some(labels))),
            ("getImgIds", (some(images), some(labels))),
            ("loadAnns", (some(annotations),)),
            ("loadAnns", (theirs.getAnnIds([rng.choice([*images, -99])]),)),
            ("loadImgs", (some(images),)),
            ("loadCats", (some(labels),)),
        ]:
            # Every string here is in the pack, and pycocotools would take it for its characters.
            listed = [[value] if type(value) is str else value for value in arguments]
            if name.startswith("get"):  # None is no filter, where pycocotools takes it for an id
                listed[:3] = [[] if value is None else value for value in listed[:3]]
            expected = outcome(getattr(theirs, name), *listed)
            assert outcome(getattr(ours, name), *arguments) == expected, (name, arguments)


def check_file(source, folder):
    pack = build(source, folder / "ann.cpk")
    try:
        theirs = pycocotools.coco.COCO(source)
    except (KeyError, TypeError, AssertionError) as error:
        with pytest.raises(type(error), match=r"ann\.cpk"):
            cocopack.COCO(pack)
        return
    ours = cocopack.COCO(pack)
    check_dicts(ours, theirs)
    check_queries(ours, theirs, source.name)


@pytest.mark.parametrize(
    "source",
    [TESTDATA / "shapes.json", *sorted(CORPUS.glob("[cl]*/**/*.json"))],
    ids=lambda path: "/".join(path.parts[-3:]),
)
def test_files(source, tmp_path):
    check_file(source, tmp_path)


@pytest.mark.filterwarnings("ignore:elementwise comparison")  # numpy 1, on text in an int array
@pytest.mark.parametrize("seed", range(30))
def test_tangled_ids(seed, tmp_path):
    (tmp_path / "ann.json").write_text(json.dumps(tangled(seed)))
    check_file(tmp_path / "ann.json", tmp_path)


@pytest.fixture
def dataset():
    return make_coco(faulty=False)


@pytest.fixture
def coco(dataset, compiled):
    return cocopack.COCO(compiled(dataset))


def stock(dataset):
    coco = pycocotools.coco.COCO()
    coco.dataset = copy.deepcopy(dataset)
    coco.createIndex()
    return coco


def test_it_has_all_that_pycocotools_has(coco, dataset):
    assert {name for name in dir(stock(dataset)) if name[0] != "_"} <= set(dir(coco))


@pytest.mark.parametrize(
    ("table", "key"),
    [("images", "id"), ("categories", "id")]
    + [("annotations", key) for key in ("id", "image_id", "category_id")],
)
def test_a_missing_id_is_named(table, key, dataset, compiled):
    del dataset[table][2][key]
    with pytest.raises(KeyError, match=rf"{table}\[2\] has no {key}"):
        cocopack.COCO(compiled(dataset))


def test_a_file_without_images_is_loaded(dataset, compiled):
    del dataset["images"]
    with pytest.warns(UserWarning, match="loaded whole"):
        coco = cocopack.COCO(compiled(dataset))
    assert coco.anns == stock(dataset).anns


def test_an_open_pack_may_be_closed_but_not_a_selection(dataset, packed):
    with packed(dataset) as pack:
        coco = cocopack.COCO(pack)
        with pytest.raises(ValueError, match="whole pack"):
            cocopack.COCO(pack[:2])
    check_dicts(pickle.loads(pickle.dumps(coco)), stock(dataset))


def test_mmdetections_names(coco, dataset):
    theirs, image = stock(dataset), dataset["annotations"][0]["image_id"]
    ids = coco.get_ann_ids(img_ids=[image], cat_ids=[1, 3, 7, 90], area_rng=[0, 1e9], iscrowd=None)
    assert coco.load_anns(ids) == coco.img_ann_map[image] == theirs.imgToAnns[image]
    assert coco.load_cats(coco.get_cat_ids(cat_names=["car"], sup_names=["c"])) == [theirs.cats[3]]
    assert coco.load_imgs(coco.get_img_ids(cat_ids=3)) == theirs.loadImgs(theirs.getImgIds([], 3))
    assert coco.cat_img_map[3] == theirs.catToImgs[3]


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_lone_string_is_one_id_or_name(is_loaded, packed):
    images = [{"id": name} for name in ("img_b", "i", "m", "mi", "")]
    categories = [
        {"id": "c", "name": "car", "supercategory": "food truck"},
        {"id": "cc", "name": "carrot", "supercategory": "food"},
    ]
    annotations = [
        {"id": "ann_1", "image_id": "img_b", "category_id": "cc"},
        {"id": "a", "image_id": "i", "category_id": "c"},
        {"id": "n", "image_id": "im", "category_id": "c"},
    ]
    dataset = {"images": images, "annotations": annotations, "categories": categories}
    pack = packed(dataset)
    coco = cocopack.COCO(pack).to_pycocotools() if is_loaded else cocopack.COCO(pack)
    assert coco.loadAnns(coco.getAnnIds(pack[0].id)) == annotations[:1]
    assert [coco.getAnnIds(image) for image in ("mi", "", "im")] == [[], [], ["n"]]
    assert coco.getAnnIds(catIds="cc") == ["ann_1"]
    assert coco.getAnns("img_b", "cc") == coco.loadAnns("ann_1") == annotations[:1]
    assert coco.loadImgs("img_b") == images[:1]
    assert coco.loadCats("cc") == categories[1:]
    assert coco.getImgIds("img_b") == coco.getImgIds(catIds="cc") == ["img_b"]
    assert coco.getCatIds(catNms="carrot") == coco.getCatIds(catIds="cc") == ["cc"]
    assert coco.getCatIds(supNms="food truck") == ["c"]
    # A string that names nothing has its old meaning, on which scripts may rely.
    assert coco.getCatIds("car, bus") == stock(dataset).getCatIds("car, bus") == ["c"]


@pytest.mark.parametrize("name", ["imgs", "anns", "imgToAnns", "catToImgs"])
def test_mappings_act_as_dicts(name, coco, dataset):
    ours, theirs = getattr(coco, name), getattr(stock(dataset), name)
    assert list(reversed(ours)) == list(reversed(theirs))
    for view in ("keys", "values", "items"):
        assert list(getattr(ours, view)()) == list(getattr(theirs, view)())
        assert list(reversed(getattr(ours, view)())) == list(reversed(getattr(theirs, view)()))
    other = {-1: "new", next(iter(theirs)): "changed"}
    assert list((ours | other).items()) == list({**theirs, **other}.items())
    assert list((other | ours).items()) == list({**other, **theirs}.items())
    assert json.dumps(ours | ours) == json.dumps(copy.copy(ours)) == json.dumps(theirs)
    with pytest.raises(TypeError):
        ours | 5


@pytest.mark.parametrize("name", ["images", "annotations"])
def test_sequences_act_as_lists(name, coco, dataset):
    ours, theirs = coco.dataset[name], dataset[name]
    assert list(reversed(ours)) == theirs[::-1]
    assert ours * 2 == 2 * ours == theirs * 2
    assert json.dumps(ours + ours) == json.dumps(theirs + theirs)
    assert json.dumps(copy.copy(ours)) == json.dumps(theirs)
    assert ours.index(theirs[-2], -3) == theirs.index(theirs[-2], -3)
    with pytest.raises(ValueError, match="not in"):
        ours.index(theirs[0], 1)


@pytest.mark.parametrize("is_loaded", [False, True])
def test_none_is_no_filter(is_loaded, dataset, compiled):
    null = dataset["annotations"][0]
    null["category_id"] = None
    coco, theirs = cocopack.COCO(compiled(dataset)), stock(dataset)
    coco = coco.to_pycocotools() if is_loaded else coco
    image = null["image_id"]
    for get_ann_ids in (coco.getAnnIds, coco.get_ann_ids):
        assert get_ann_ids([image], None, None) == theirs.getAnnIds([image])
        assert get_ann_ids(None, [1]) == theirs.getAnnIds([], [1])
        assert get_ann_ids(None, [None]) == [null["id"]]
    assert coco.getCatIds(None, None, None) == coco.get_cat_ids(None) == theirs.getCatIds()
    assert coco.getImgIds(None, None) == coco.get_img_ids(cat_ids=None) == theirs.getImgIds()
    assert coco.load_anns(None) == coco.getAnns(None, None) == dataset["annotations"]
    assert coco.load_imgs(None) == dataset["images"]
    assert coco.load_cats(None) == dataset["categories"]


def test_the_usual_subset_script(coco, dataset):
    subset = copy.deepcopy(coco.dataset)
    assert json.dumps(subset) == json.dumps(dataset)
    assert type(subset["images"]) is type(subset["annotations"]) is list


@pytest.mark.parametrize("first", ["pass", "cocopack.COCO(sys.argv[1]).to_pycocotools()"])
@pytest.mark.parametrize(
    "replacement",
    ["cocopack.COCO", "type('Mine', (cocopack.COCO,), {})", "lambda *a: cocopack.COCO(*a)"],
)
def test_in_place_of_pycocotools_own_class(first, replacement):
    script = f"""
import sys, cocopack, pycocotools.coco, pycocotools.cocoeval
{first}
pycocotools.coco.COCO = {replacement}
truth = pycocotools.coco.COCO(sys.argv[1])
found = truth.loadRes([{{**a, "score": 1}} for a in truth.loadAnns([2, 3])])
evaluation = pycocotools.cocoeval.COCOeval(truth, found, "bbox")
evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
real = truth.to_pycocotools()
real.anns[1]["area"] = -1
print(evaluation.stats[0].round(6), truth.annToMask(truth.anns[1]).sum(), real.anns[1]["area"])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, TESTDATA / "shapes.v1.cpk"])
    assert printed.splitlines()[-1] == b"1.0 4 -1"


def test_masks_and_printing(coco, dataset, capsys):
    theirs = stock(dataset)
    for annotation in dataset["annotations"]:
        assert coco.annToRLE(annotation) == theirs.annToRLE(annotation)
        assert np.array_equal(coco.annToMask(annotation), theirs.annToMask(annotation))
    capsys.readouterr()
    coco.info()
    coco.showAnns([{"caption": "a dog"}])
    assert capsys.readouterr().out == "year: 2000\na dog\n"


def test_results(coco, dataset, tmp_path):
    results, theirs = make_results(dataset, "bbox"), stock(dataset)
    (tmp_path / "results.json").write_text(json.dumps(results))
    array = np.array([[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for r in results])
    for form in (results, array, str(tmp_path / "results.json")):
        loaded = coco.loadRes(copy.deepcopy(form))
        assert isinstance(loaded, pycocotools.coco.COCO)
        assert loaded.dataset == theirs.loadRes(copy.deepcopy(form)).dataset
    with pytest.raises(AssertionError, match="do not correspond"):
        coco.loadRes([{**results[0], "image_id": -1}])


def test_edits_to_records_never_persist(coco, dataset):
    for _ in range(5):  # as often as makes it keep the images
        for record in [*coco.dataset["images"], *coco.loadAnns(coco.getAnnIds())]:
            record.clear()
    check_dicts(coco, stock(dataset))
    for edit in (coco.dataset["annotations"].append, coco.imgs.pop, coco.imgToAnns.update):
        with pytest.raises(TypeError, match="to_pycocotools"):
            edit({})


def test_repeated_walks_stop_decoding_images(coco, dataset, monkeypatch):
    """Evaluators call pycocotools' loadRes unbound for every batch."""
    results, reads = make_results(dataset, "bbox"), []
    read = Items.read
    monkeypatch.setattr(Items, "read", lambda *a: reads.append(a) or read(*a))
    for _ in range(20):
        loaded = pycocotools.coco.COCO.loadRes(coco, results)
    assert (loaded.dataset["images"], len(reads)) == (dataset["images"], 3)


def test_edits_to_a_conversion_persist(coco, dataset):
    real, annotation = coco.to_pycocotools(), dataset["annotations"][0]
    assert isinstance(real, pycocotools.coco.COCO)
    assert json.dumps(real.dataset) == json.dumps(dataset)
    real.anns[annotation["id"]]["area"] = -1
    real.cats[1]["name"] = "changed"
    assert real.load_anns([annotation["id"]])[0]["area"] == -1
    check_dicts(coco, stock(dataset))


@pytest.mark.parametrize("name", ["images", "annotations", "categories"])
def test_a_replaced_list_is_indexed_again(name, coco, dataset):
    dataset[name] = dataset[name][::-2]
    coco.dataset[name] = coco.dataset[name][::-2]
    coco.createIndex()
    check_dicts(coco, stock(dataset))
    check_queries(coco, stock(dataset), 0)


def test_an_empty_one_can_be_filled(dataset):
    coco = cocopack.COCO()
    coco.dataset = dataset
    coco.createIndex()
    check_queries(coco, stock(dataset), 0)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda c: pickle.loads(pickle.dumps(c))])
def test_copies_own_their_categories(duplicate, coco, dataset):
    other = duplicate(coco)
    coco.cats[1]["name"] = "changed"
    coco.dataset.pop("info")
    assert coco.getCatIds(["changed"]) == [1]
    check_dicts(other, stock(dataset))
    check_queries(other, stock(dataset), 0)


def test_a_deep_copy_of_a_part_can_be_edited(coco, dataset):
    own, first = copy.deepcopy(coco.dataset), dataset["annotations"][0]
    for annotation in own["annotations"]:
        annotation["area"] = -1
    own["images"].append({})
    assert (own["annotations"][0]["area"], own["images"][-2:]) == (-1, [dataset["images"][-1], {}])
    by_id, by_image = copy.deepcopy(coco.anns), copy.deepcopy(coco.imgToAnns)
    by_id[first["id"]].clear()
    by_image[-1].append(first)
    assert (by_id[first["id"]], by_image[-1]) == ({}, [first])
    check_dicts(coco, stock(dataset))


def test_what_is_no_annotation_file(tmp_path):
    (tmp_path / "results.json").write_text("[]")
    with pytest.raises(AssertionError, match=r"results\.json: annotation file format"):
        cocopack.COCO(tmp_path / "results.json")
    with pytest.raises(TypeError, match="not a dict"):
        cocopack.COCO({"images": []})
    with pytest.raises(FileNotFoundError):
        cocopack.COCO("")


def test_copies_share_the_pack(compiled):
    small, large = (cocopack.COCO(compiled(make_coco(images=n))) for n in (300, 3000))
    for _ in range(4):
        list(large.dataset["images"])
    assert len(pickle.dumps(large)) == len(pickle.dumps(small))
    assert copy.deepcopy(large).anns.table is large.anns.table


def test_queries_need_no_pycocotools(coco):
    script = (
        "import cocopack, sys; coco = cocopack.COCO(sys.argv[1]); "
        "assert coco.loadAnns(coco.getAnnIds()) and 'pycocotools' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, coco.annotation_file], check=True)


def test_loading_other_annotations_than_those_just_found(packed):
    annotations = [{"id": 10 + i, "image_id": i // 2} for i in range(4)]
    coco = cocopack.COCO(packed({"images": [{"id": 0}, {"id": 1}], "annotations": annotations}))
    for ids in ([10, 11], [12, 13], [11, 10], [10, 12], [10]):
        assert coco.getAnnIds(0) == [10, 11]
        assert coco.loadAnns(ids) == [annotations[i - 10] for i in ids]
