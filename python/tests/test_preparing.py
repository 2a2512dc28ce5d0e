"""filter, merge and split against plain scripts, on published and on random datasets."""

import json
import os
import random
import resource

import plain_preparing as plain
import pytest
from support import CORPUS, DATASETS, TESTDATA, build, run, spell
from test_yolo import PUBLISHED, with_blank_images

import cocopack

SEEDS = range(int(os.environ.get("COCOPACK_SEEDS", "200")) // 25)
OTHER = {
    "images": [{"id": "x", "file_name": "other.jpg"}],
    "annotations": [{"id": 7, "image_id": "x", "category_id": 5, "bbox": [1, 2.5, 3, 4]}],
    "categories": [{"id": 5, "name": "not in any dataset"}],
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def succeed(*arguments, **options):
    done = run(*arguments, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def load(path):
    if str(path).endswith(".json"):
        with open(path, encoding="utf-8") as file:
            return json.load(file)
    return cocopack.open(path).load()


def save(path, data):
    with open(path, "w") as file:
        json.dump(data, file)
    return path


def read(path):
    with open(path, "rb") as file:
        return file.read()


def assert_same(found, expected):
    # JSON tells 1 from 1.0, and is much quicker than spell on large files.
    if json.dumps(found, sort_keys=True) != json.dumps(expected, sort_keys=True):
        assert spell(found) == spell(expected)
    assert list(found) == list(expected)


def assert_filters(pack, flags, expected, output="out.cpk"):
    succeed("filter", pack, "-o", output, *flags)
    assert_same(load(output), expected)


def findings(path, *flags):
    report = json.loads(run("verify", path, "--json", *flags).stdout)
    return {finding["code"]: finding["count"] for finding in report["findings"]}


def check_images(pack, data):
    succeed("filter", pack, "-o", "out.cpk")
    assert read("out.cpk") == read(pack)
    assert_filters(pack, ["--drop-empty"], plain.drop_empty(data), "out.json")
    assert_filters(pack, ["--sample", "50%", "--seed", 3], plain.sample_share(data, 0.5, 3))
    ids = [image["id"] for image in data["images"][::-2]]
    with open("ids.txt", "w") as file:
        file.writelines(f"{image_id}\n" for image_id in ids)
    chosen = plain.with_images(data, [image for image in data["images"] if image["id"] in ids])
    count = (len(ids) + 1) // 2
    assert_filters(pack, ["--ids=ids.txt", "--sample", count], plain.sample_count(chosen, count))


def check_categories(pack, data):
    names = list(dict.fromkeys(c["name"] for c in data.get("categories", [])))
    if not names:
        return
    if any("segments_info" in a for a in data.get("annotations", [])):
        done = run("filter", pack, "-o", "no.cpk", "--drop", names[0], text=True)
        assert (done.returncode, "is panoptic" in done.stderr) == (1, True)
        return
    assert_filters(pack, ["--drop", names[0]], plain.drop(data, names[:1]))
    kept = names[::2]
    flags = [f"--keep={name}" for name in kept] + [f"--rename={name}=new" for name in kept[-2:]]
    expected = plain.renumber(plain.rename(plain.keep(data, kept), kept[-2:], "new"), 1)
    assert_filters(pack, [*flags, "--renumber", 1, "--drop-empty"], plain.drop_empty(expected))


def check_split_and_merge(pack, data):
    parts = ["a.cpk", "b.json", "c.cpk"]
    succeed("split", pack, "a.cpk=2", "b.json=1", "c.cpk=0.5", "--seed", 1)
    expected = plain.split(data, [2, 1, 0.5], 1)
    for part, wanted in zip(parts, expected):
        assert_same(load(part), wanted)
    succeed("merge", *parts, "-o", "out.cpk")
    assert_same(load("out.cpk"), plain.merge(expected))

    # Annotations of no image are left out, and an id that is an image's only name changes.
    is_named = all(image.get("file_name") or image.get("coco_url") for image in data["images"])
    if is_named:
        succeed("filter", pack, "-o", "whole.cpk", "--sample=100%")
        done = run("diff", "whole.cpk", "out.cpk", text=True)
        assert done.returncode == 0, done.stdout

    # Nothing may take an id that annotations use without a category.
    if "unknown-category" not in findings(pack) and data.get("categories"):
        succeed("merge", pack, save("other.json", OTHER), pack, "-o", "out.cpk", *PREFIXES)
        assert_same(load("out.cpk"), plain.merge([data, OTHER, dict(data)], "abc"))


PREFIXES = ["--prefix=a", "--prefix=b/", "--prefix=c"]
OF_THE_DATASET = {
    "all-crowd",
    "boxes-and-polygons",
    "label-without-image",
    "no-annotations",
    "not-coco",
}


def check_faults(pack):
    codes = sorted(findings(pack).keys() - OF_THE_DATASET)
    for chosen in [[code] for code in codes] + [codes] * (len(codes) > 1):
        succeed("filter", pack, "-o", "out.cpk", "--drop-faults", ",".join(chosen))
        assert findings("out.cpk").keys().isdisjoint([*chosen, "damaged", "unreadable"])


def check_all(pack, data):
    check_images(pack, data)
    check_categories(pack, data)
    check_split_and_merge(pack, data)
    check_faults(pack)


def check_export(source, *flags):
    pack = build(source, "in.cpk", *flags)
    check_all(pack, json.loads(succeed("export", pack).stdout))


COCO_FILES = [
    path
    for pattern in ("coco-*/**/*.json", "lvis/**/*.json")
    for path in sorted(CORPUS.glob(pattern))
    if "coco-results" not in path.parts
]


@pytest.mark.parametrize("path", COCO_FILES, ids=lambda path: "/".join(path.parts[-2:]))
def test_published_coco_and_lvis(path):
    check_all(build(path, "in.cpk"), load(path))


@pytest.mark.parametrize(
    "folder", [TESTDATA / "voc", *sorted(CORPUS.glob("voc/*/"))], ids=lambda path: path.name
)
def test_published_voc(folder):
    check_export(folder)


@pytest.mark.skipif(not (DATASETS / "yolo").is_dir(), reason="needs $COCOPACK_DATASETS")
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_yolo(name, tmp_path):
    source, splits, _ = PUBLISHED[name]
    with_blank_images(name, tmp_path / name)
    for split in splits:
        check_export(tmp_path / name / source, *(["--split", split] if split else []))


def random_dataset(seed, has_faults=False):
    """Return COCO with LVIS's lists, a table that follows the images, and values of every kind."""
    rng = random.Random(seed)
    odd = [None, True, -0.0, 1e-7, 2**70, 2**60, "é\ud800", [], [1, 2.5, "x"], {"a": {}}, 655.35]

    def number():
        return rng.choice([rng.randrange(100), round(rng.uniform(0, 99), 2), rng.uniform(0, 99)])

    def record(**keys):
        many = {f"key {rng.randrange(999)}": 1 for _ in range(30 * (seed % 4 == 0))}  # makes a map
        keys.update(many, **{f"extra{i}": rng.choice(odd) for i in range(rng.randrange(3))})
        if has_faults and rng.random() < 0.2:
            keys[rng.choice(list(keys)[:7])] = rng.choice([None, 0, 1, "1", [5, 5, -1, 0], [[1]]])
        return 7 if has_faults and rng.random() < 0.02 else keys

    def some(values):
        return rng.sample(values, rng.randrange(3))

    classes = rng.sample(range(50), 6)
    ids = [str(i) if seed % 3 == 0 else i for i in rng.sample(range(1000), 30)]
    images = [
        record(id=i, file_name=f"{i}.jpg", width=rng.choice([90, 200]), height=200, video=n // 5)
        for n, i in enumerate(ids)
    ]
    for image in filter(lambda image: type(image) is dict, images):
        image.update({key: some(classes) for key in plain.LVIS_LISTS})
    annotations = [
        record(
            id=rng.randrange(200) if has_faults else 500 - i,
            image_id=rng.choice([*ids[:25], "of no image"]),
            category_id=rng.choice(classes),
            bbox=[number() for _ in range(4)],
            area=number(),
            segmentation=[[rng.choice([7, 7.0, 7.5, rng.randrange(9999) / 100]) for _ in range(6)]],
        )
        for i in range(80)
    ]
    return {
        "info": rng.choice(odd),
        "annotations": annotations,
        "scenes": [{"image_id": rng.choice([*ids, -1]), "scene": i} for i in range(20)],
        "images": images,
        "licenses": odd,
        "categories": [record(id=c, name=f"class, {c}") for c in classes],
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_random_datasets(seed):
    data = random_dataset(seed)
    check_all(build(save("in.json", data), "in.cpk"), data)


@pytest.mark.parametrize("seed", SEEDS)
def test_dropped_faults_are_gone(seed):
    pack = build(save("in.json", random_dataset(seed, has_faults=True)), "in.cpk")
    assert len(findings(pack)) > 5
    check_faults(pack)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("has_faults", [False, True])
def test_flags_work_as_one_filter_after_another(seed, has_faults):
    data = random_dataset(seed, has_faults)
    for category, name in zip(filter(lambda c: type(c) is dict, data["categories"]), "abc"):
        category["name"] = name
    pack = build(save("in.json", data), "in.cpk")
    for codes in ("box-outside-image,bad-polygon,unknown-image-size", "duplicate-annotation-id"):
        steps = [
            ["--drop=a"],
            ["--rename=b=c"],
            ["--drop-faults", codes],
            ["--drop-empty"],
            ["--sample=70%"],
        ]
        succeed("filter", pack, "-o", "at-once.cpk", *(flag for step in steps for flag in step))
        path = pack
        for i, step in enumerate(steps):
            succeed("filter", path, "-o", f"{i}.cpk", *step)
            path = f"{i}.cpk"
        assert_same(load("at-once.cpk"), load(path))


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_the_bytes_depend_on_the_inputs_alone(seed):
    source = save("in.json", random_dataset(seed))
    pack = build(source, "in.cpk")

    def outputs(path, threads, piece_bytes):
        for command in (
            ["filter", path, "-o", "0.cpk", "--renumber=0", "--drop-faults=box-outside-image"],
            ["split", path, "1.cpk=1", "2.cpk=1"],
            ["merge", path, "1.cpk", path, "-o", "3.cpk", *PREFIXES],
        ):
            succeed(*command, "--threads", threads, piece_bytes=piece_bytes)
        return [read(f"{i}.cpk") for i in range(4)]

    assert outputs(pack, 1, "") == outputs(pack, 7, 300) == outputs(source, 3, 1)


def test_groups_stay_together_and_images_keep_their_side():
    data = random_dataset(1)
    succeed("split", save("in.json", data), "a.cpk=1", "b.cpk=1", "--group=video")
    for part, wanted in zip("ab", plain.split(data, [1, 1], key=lambda image: image["video"])):
        assert wanted["images"]
        assert_same(load(f"{part}.cpk"), wanted)

    succeed("split", "in.json", "a.cpk=1", "b.cpk=1")
    fewer = plain.with_images(data, data["images"][:10:-1])
    succeed("split", save("fewer.json", fewer), "c.cpk=1", "d.cpk=1")
    for large, small in ("ac", "bd"):
        images = load(f"{small}.cpk")["images"]
        assert images
        assert all(image in load(f"{large}.cpk")["images"] for image in images)


def test_drawing_twice_needs_another_seed():
    save("in.json", {"images": [{"id": i} for i in range(1000)]})
    succeed("split", "in.json", "train.cpk=80", "test.cpk=20")
    succeed("filter", "in.json", "-o", "half.cpk", "--sample=50%")
    succeed("split", "half.cpk", "a.cpk=1", "b.cpk=1")
    for command in (
        ["split", "train.cpk", "c.cpk=80", "d.cpk=20"],
        ["filter", "half.cpk", "-o", "c.cpk", "--sample=50%"],
    ):
        done = run(*command, text=True)
        assert (done.returncode, "give another --seed" in done.stderr) == (1, True)
        assert not os.path.exists("c.cpk")
        succeed(*command, "--seed=1")
        os.remove("c.cpk")


def test_no_part_is_replaced_if_the_disk_refuses_one(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    images = [{"id": i, "note": "x" * 1000} for i in range(200)]
    pack = build(save("in.json", {"images": images}), "in.cpk")
    succeed("split", pack, "a.cpk=1", "b.json=1")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("split", pack, "a.cpk=1", "new.cpk=1", "b.json=18", preexec_fn=limit, text=True)
    assert (done.returncode, "file too large" in done.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_result_is_as_private_as_any_input(tmp_path):
    save("a.json", OTHER)
    os.chmod(save("b.json", {"images": []}), 0o600)
    os.chmod(build("b.json", "b.cpk"), 0o600)
    succeed("merge", "a.json", "b.json", "-o", "c.cpk")
    succeed("split", "b.cpk", "d.cpk=1", "e.json=1")
    assert {os.stat(name).st_mode & 0o777 for name in ("c.cpk", "d.cpk", "e.json")} == {0o600}


def test_a_yolo_pack_keeps_its_files_and_lines():
    flags = ["--drop-faults=bad-line,unreadable-image", "--drop=cat", "--renumber=0"]
    succeed("filter", TESTDATA / "yolo.v2.cpk", "-o", "out.cpk", *flags)
    before = cocopack.open(TESTDATA / "yolo.v2.cpk")
    pack = cocopack.open("out.cpk")
    assert (pack.kind, pack.categories) == ("yolo", [{"id": 0, "name": "dog"}, {"id": 1}])
    assert list(pack.table("dataset")) == [{"root": ".", "nc": 1, "kpt_shape": [2, 3]}]
    assert [sample.id for sample in pack] == [1, 3, 4]

    lines = iter(pack.table("lines"))
    assert len(pack.table("lines")) == len(pack.table("annotations")) > 0
    for sample, file in zip(pack, pack.table("files")):
        assert file["label"] == before.table("files")[sample.id - 1]["label"]
        counts = [len(a["yolo"]) for a in sample.annotations()]
        assert (file["lines"], file["most"]) == (len(counts), max(counts, default=0))
        assert file["top_class"] == max(sample.category_ids, default=-1)
        for a, count in zip(sample.annotations(), counts):
            number = before.table("lines")[a["id"] - 1]["line"]
            assert next(lines) == {"line": number, "count": count, "class": a["category_id"]}
    # The class that was past the names still is.
    assert findings("out.cpk")["undeclared-class"] == 1


def test_voc_stays_voc_while_its_names_and_stems_hold():
    pack = build(TESTDATA / "voc", "in.cpk")
    name = load(pack)["annotations"][0]["name"]
    for kind, command in [
        ("voc", ["filter", pack, "--keep", name, "--renumber=0"]),
        ("coco", ["filter", pack, "--rename", f"{name}=other", "--drop-faults=repeated-tag"]),
        ("voc", ["merge", "a.cpk", "b.cpk"]),
        ("coco", ["merge", "a.cpk", "b.cpk", *PREFIXES[:2]]),
    ]:
        succeed("split", pack, "a.cpk=1", "b.cpk=1")
        succeed(*command, "-o", "out.cpk")
        assert cocopack.open("out.cpk").kind == kind
        assert "stale" in findings("out.cpk", "--source", TESTDATA / "voc")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_list_of_ids_from_any_system(encoding, end, tmp_path):
    images = [{"id": i, "file_name": f"\xe9{i}.jpg"} for i in range(3)]
    (tmp_path / "ids.txt").write_bytes(f"2{end}\xe90.jpg{end}".encode(encoding))
    succeed("filter", save("in.json", {"images": images}), "-o", "out.cpk", "--ids=ids.txt")
    assert load("out.cpk")["images"] == images[::2]


def test_a_list_of_vocs_stems(tmp_path):
    (tmp_path / "voc").mkdir()
    for stem in ("007", "1", "b"):
        (tmp_path / f"voc/{stem}.xml").write_text("<annotation><filename>x</filename></annotation>")
    (tmp_path / "ids.txt").write_text("b\n007\n")
    succeed("filter", "voc", "-o", "out.cpk", "--ids=ids.txt")
    assert [image["stem"] for image in load("out.cpk")["images"]] == ["007", "b"]

    (tmp_path / "ids.txt").write_text("1\n")
    done = run("filter", "voc", "-o", "out.cpk", "--ids=ids.txt", text=True)
    assert "line 1: 1 is the id of one image of voc and the stem of another" in done.stderr
